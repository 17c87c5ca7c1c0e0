"""`earmark check`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from earmark.arrays import SAMPLE_RATE
from earmark.audio.discovery import audio_and_other_files
from earmark.audio.sources import PathLike
from earmark.commands.corpora import source_of
from earmark.corpus.audit import Audit, audit
from earmark.corpus.ingest import Contents, join_duplicates
from earmark.corpus.listing import CorpusSource, Listing
from earmark.corpus.manifest import Manifest
from earmark.errors import EarmarkError, unknown
from earmark.messages import counted, listed
lazy from earmark.methods.dataset import Dataset
lazy from earmark.model.preparing import chosen_hearing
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
    listing, decoded = source.listing(), Contents()
    for _ in decoded.read(listing.entries, folds=None, seed=0):
        pass
    if not decoded.clips:
        return Audit([], [], decoded.problems or [f"{source.path}: it holds no sound."])
    manifest = Manifest(join_duplicates(sorted(decoded.clips)))
    found = audit(manifest, decoded.recordings)
    warnings = [*found.warnings, *listing.warnings, *decoded.warnings, *_unused(source, listing)]
    contents = [found.contents, listing.summary, *_high_band(manifest, decoded, listing)]
    return Audit(found.classes, warnings, decoded.problems, " ".join(contents))


def _high_band(manifest: Manifest, decoded: Contents, listing: Listing) -> Iterator[str]:
    if decoded.problems or manifest.column("rate").max() <= SAMPLE_RATE:
        return
    files = {entry.path: entry.file for entry in listing.entries}
    dataset = Dataset.of(manifest, recordings=decoded.recordings)
    if (rate := chosen_hearing(dataset, lambda clip: files[clip.path], None).rate) > SAMPLE_RATE:
        yield f"A model will hear it at {rate} Hz; the table's bandwidth stops at 8000."


def _unused(source: CorpusSource, listing: Listing) -> Iterator[str]:
    if not (folder := Path(source.path)).is_dir():
        return
    if skipped := [
        str(file) for file in audio_and_other_files(folder)[1] if file not in listing.tables
    ]:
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
