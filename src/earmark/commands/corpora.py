"""Reading the corpora that a command is given: folders, lists, verdicts and arrays."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy import soundfile

from earmark.arrays import SAMPLE_RATE
from earmark.audio.discovery import is_audio
from earmark.audio.sources import Audio, PathLike, sources_in
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.labels import background_classes
from earmark.corpus.listing import CorpusSource, classes_of
from earmark.corpus.verdicts import WRONG, holds_verdicts, read_verdicts
from earmark.errors import raise_all, reporting
from earmark.messages import say

type Corpus = PathLike | Mapping[str, Audio]  # or audio by label
type Corpora = Corpus | Sequence[Corpus]
_ENOUGH_CLIPS = 15  # of a class


def source_of(corpus: PathLike, groups: str | None, annotated: bool) -> CorpusSource:
    """Class folders may stand beside annotated corpora, so `annotated` passes them by."""
    in_classes = Path(corpus).is_dir() and not any(map(is_audio, Path(corpus).glob("[!.]*")))
    return CorpusSource(
        str(corpus), group_pattern=groups, annotated=(annotated and not in_classes) or None
    )


def assumptions(corpus: PathLike, entries: Sequence[Entry]) -> Iterator[str]:
    """What was made of rows that could be meant otherwise."""
    if entries[0].verdict:
        return
    if any(entry.end is not None and not entry.annotated for entry in entries):
        yield (
            f"The spans in {corpus} are taken as clips. If it names every event in its "
            "recordings, add --annotated."
        )
    if all(one.file.parent == Path(corpus) and not one.annotated for one in entries):
        yield (
            f"{corpus} has no class folders and no label files, so its files are taken as clips "
            f"of one class, '{entries[0].label}'."
        )
    if points := [entry.where for entry in entries if entry.point]:
        yield (
            f"Labels with no length are neither trained on nor scored: {len(points)} here, "
            f"such as {points[0]}."
        )


@dataclass(frozen=True)
class CorpusReader:
    """How a command reads its corpora."""

    groups: str | None = None
    annotated: bool = False
    rate: int = SAMPLE_RATE  # of arrays
    progress: bool = False

    @contextmanager
    def entries(self, corpora: Corpora) -> Iterator[tuple[list[Entry], Path]]:
        """Yield the rows of all `corpora`, and a scratch folder that lasts as long as they do."""
        several = [corpora] if isinstance(corpora, str | os.PathLike | Mapping) else corpora
        with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
            entries: list[Entry] = []
            rounds: list[Path] = []
            for corpus in several:
                if isinstance(corpus, Mapping):
                    entries += self._saved(corpus, Path(tempfile.mkdtemp(dir=scratch)))
                    continue
                if holds_verdicts(Path(corpus)):
                    rounds.append(Path(corpus))
                    continue
                own = source_of(corpus, self.groups, self.annotated).entries()
                for warning in assumptions(corpus, own) if self.progress else ():
                    say(warning)
                entries += own
            if rounds:  # read together, since a later one may correct an earlier
                entries += self._reviewed(rounds, entries)
            raise_all(
                [
                    f"{file}: it is both an annotated recording and a clip. Keep it in one corpus."
                    for file, own in by_file(entries).items()
                    if len({entry.annotated for entry in own}) > 1
                ]
            )
            yield entries, Path(scratch)

    def _reviewed(self, rounds: Sequence[Path], others: Sequence[Entry]) -> list[Entry]:
        verdicts = read_verdicts(rounds)
        annotated = {file.resolve() for file, own in by_file(others).items() if own[0].annotated}
        kept = [entry for entry in verdicts if entry.file not in annotated]
        if self.progress:
            counts = Counter(entry.verdict for entry in kept)
            used = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
            say(f"Verdicts used: {used or 'none'}.")
            if len(kept) < len(verdicts):
                say("Those on annotated recordings are left out, since their labels say more.")
            for warning in _small_class_warnings(kept, others):
                say(warning)
        return kept

    def _saved(self, corpus: Mapping[str, Audio], folder: Path) -> Iterator[Entry]:
        """Arrays become files, so that they meet the checks that files do."""
        clips = (
            (label, clip)
            for label in corpus
            for clip in reporting(sources_in(corpus[label], self.rate), None)
        )
        for number, (label, clip) in enumerate(clips):
            file = folder / f"{number}.wav"
            with clip.open() as recording:
                samples = np.concatenate(list(recording.blocks))
                soundfile.write(file, samples, recording.rate, "FLOAT")
            yield Entry(file, clip.name, str(label), where=f"{clip.name} of '{label}'")


def _small_class_warnings(verdicts: Sequence[Entry], others: Sequence[Entry]) -> Iterator[str]:
    """A class that only verdicts name may be a typing error, and seldom has enough clips."""
    counts = Counter(entry.label for entry in verdicts)
    known = {*classes_of(others), *background_classes(classes_of([*others, *verdicts]))}
    for label in sorted(counts.keys() - known) if others else ():
        if counts[label] < _ENOUGH_CLIPS:
            yield (
                f"Warning: '{label}' is a new class, with {counts[label]} of the {_ENOUGH_CLIPS} "
                f"or so clips that one needs. Add more, or mark them {WRONG}."
            )
