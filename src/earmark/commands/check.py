"""`earmark check`."""

from dataclasses import replace
from pathlib import Path

from earmark.audio.sources import PathLike
from earmark.commands.corpora import assumptions, source_of
from earmark.corpus.audit import Audit, audit
from earmark.corpus.ingest import Decoded, join_duplicates
from earmark.corpus.listing import CorpusSource, passed_over
from earmark.corpus.manifest import Manifest
from earmark.errors import EarmarkError, unknown
from earmark.messages import counted, listed
lazy from earmark.study.plan import Plan


def check(
    corpus: PathLike,
    *,
    groups: str | None = None,
    annotated: bool = False,
    config: PathLike | None = None,
) -> Audit:
    """Decode everything and audit the corpus. With `config`, `corpus` names one of its corpora."""
    source = (
        _configured(str(corpus), Path(config)) if config else source_of(corpus, None, annotated)
    )
    source = replace(source, group_pattern=groups or source.group_pattern)
    entries, decoded = source.entries(), Decoded()
    for _ in decoded.read(entries, folds=None, seed=0):
        pass
    if not decoded.clips:
        return Audit([], [], decoded.problems or [f"{source.path}: it holds no sound."])
    found = audit(Manifest(join_duplicates(sorted(decoded.clips))), decoded.recordings)
    found.warnings.extend(assumptions(source.path, entries))
    if skipped := [str(file) for file in passed_over(source, entries)]:
        found.warnings.append(
            f"Ignored as not audio: {counted(len(skipped), 'file')}, such as {listed(skipped[:3])}."
        )
    if Path(source.path).is_dir() and not source.labels and not entries[0].annotated:
        used = {entry.file.relative_to(source.path).parts[0] for entry in entries}
        folders = (child.name for child in sorted(Path(source.path).glob("[!._]*/")))
        if empty := [name for name in folders if name not in used]:
            found.warnings.append(
                f"These folders hold no clips, so are no classes: {', '.join(empty)}."
            )
    return replace(found, problems=decoded.problems + found.problems)


def _configured(name: str, config: Path) -> CorpusSource:
    plan = Plan([config])
    on_disk = [key for key, corpus in plan.study.corpora.items() if corpus.path]
    if name not in on_disk:
        raise EarmarkError(f"{config}: {unknown('corpus', name, on_disk)}")
    return plan.inventory.source(name)
