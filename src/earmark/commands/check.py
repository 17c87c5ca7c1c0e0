"""`earmark check`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from earmark.audio.discovery import sort_files
from earmark.audio.sources import PathLike
from earmark.commands.corpora import source_of
from earmark.corpus.audit import Audit, audit
from earmark.corpus.ingest import Decoded, join_duplicates
from earmark.corpus.listing import CorpusSource, Listing
from earmark.corpus.manifest import Manifest
from earmark.errors import EarmarkError, unknown
from earmark.messages import counted, listed
lazy from earmark.study.plan import Plan


def check(
    corpus: PathLike,
    *,
    groups: str | None = None,
    annotated: bool = False,
    as_clips: bool = False,
    config: PathLike | None = None,
) -> Audit:
    """Decode everything and audit the corpus. With `config`, `corpus` names one of its corpora."""
    source = (
        _configured(str(corpus), Path(config))
        if config
        else source_of(corpus, None, annotated, as_clips)
    )
    source = replace(source, group_pattern=groups or source.group_pattern)
    listing, decoded = source.listing(), Decoded()
    for _ in decoded.read(listing.entries, folds=None, seed=0):
        pass
    if not decoded.clips:
        return Audit([], [], decoded.problems or [f"{source.path}: it holds no sound."])
    found = audit(Manifest(join_duplicates(sorted(decoded.clips))), decoded.recordings)
    warnings = [*found.warnings, *listing.warnings, *decoded.warnings, *_unused(source, listing)]
    return Audit(found.classes, warnings, decoded.problems, f"{found.contents} {listing.summary}")


def _unused(source: CorpusSource, listing: Listing) -> Iterator[str]:
    if not (folder := Path(source.path)).is_dir():
        return
    if skipped := [str(file) for file in sort_files(folder)[1] if file not in listing.tables]:
        count = counted(len(skipped), "file")
        yield f"Ignored as not audio: {count}, such as {listed(skipped[:3])}."
    if not source.labels and not listing.entries[0].annotated:
        used = {entry.file.relative_to(folder).parts[0] for entry in listing.entries}
        if empty := [one.name for one in sorted(folder.glob("[!._]*/")) if one.name not in used]:
            yield f"These folders hold no clips, so are no classes: {', '.join(empty)}."


def _configured(name: str, config: Path) -> CorpusSource:
    plan = Plan([config])
    on_disk = [key for key, corpus in plan.study.corpora.items() if corpus.path]
    if name not in on_disk:
        raise EarmarkError(f"{config}: {unknown('corpus', name, on_disk)}")
    return plan.inventory.source(name)
