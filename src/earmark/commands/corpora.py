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
from earmark.audio.sources import Audio, PathLike, sources_in
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.labels import background_classes
from earmark.corpus.listing import CorpusSource, classes_of, has_label_files
from earmark.corpus.verdicts import WRONG, holds_verdicts, read_verdicts
from earmark.errors import EarmarkError, raise_all, reporting
from earmark.messages import listed, say

type Corpus = PathLike | Mapping[str, Audio]  # or audio by label
type Corpora = Corpus | Sequence[Corpus]
_ENOUGH_CLIPS = 15  # of a class


def source_of(
    corpus: PathLike, groups: str | None, annotated: bool, as_clips: bool, alone: bool = True
) -> CorpusSource:
    """Corpora of both kinds may train together, so then `annotated` passes plain folders by."""
    is_folder = Path(corpus).is_dir()
    if annotated and as_clips and alone:
        raise EarmarkError(
            "a corpus is annotated recordings or clips. Give one of the two options."
        )
    if as_clips and (is_folder or not annotated):
        return CorpusSource(str(corpus), group_pattern=groups, annotated=False)
    annotated = annotated and (alone or not is_folder or has_label_files(Path(corpus)))
    return CorpusSource(str(corpus), group_pattern=groups, annotated=annotated or None)


@dataclass(frozen=True)
class CorpusReader:
    """How a command reads its corpora."""

    groups: str | None = None
    annotated: bool = False
    as_clips: bool = False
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
                kind = self.annotated, self.as_clips, len(several) == 1
                found = source_of(corpus, self.groups, *kind).listing()
                for line in (found.summary, *found.warnings) if self.progress else ():
                    say(line)
                entries += found.entries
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
            names = listed(list(map(str, rounds)))
            used = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
            say(f"Took {names} as verdicts on detections: {used or 'none'}.")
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
