"""Recordings in which every event is marked. They may last hours, and stay on disk."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.corpus.labels import UNSURE
from earmark.storage.csv_io import read_csv, write_csv

_DESCRIPTION = ("path", "source", "group", "fold")
_COLUMNS = (*_DESCRIPTION, "start", "seconds", "onset", "offset", "label")


class Annotation(NamedTuple):
    onset: float  # seconds
    offset: float
    label: str


class AnnotatedAudio:
    """Audio in which every event is marked, and so is whatever is unsure."""

    annotations: Sequence[Annotation]

    @property
    def events(self) -> list[Annotation]:
        return [one for one in self.annotations if one.label != UNSURE]

    @property
    def unsure(self) -> list[Annotation]:
        return [one for one in self.annotations if one.label == UNSURE]


@dataclass(frozen=True)
class AnnotatedRecording(AnnotatedAudio):
    """A file, or one contiguous block of it. Times count from `start`."""

    path: str  # as shown to users
    file: str
    source: str  # a digest of the file
    group: str
    fold: str
    start: float
    seconds: float
    annotations: tuple[Annotation, ...]  # by onset

    def gaps(self) -> list[tuple[float, float]]:
        """The spans that hold only background, in seconds."""
        gaps, reached = [], 0.0
        for onset, offset, _ in [*self.annotations, (self.seconds, self.seconds, "")]:
            if onset > reached:
                gaps.append((reached, onset))
            reached = max(reached, offset)
        return gaps

    def blocks(self) -> Iterator[Signal]:
        """Its audio at 16 kHz, exactly as `detect` would decode the file."""
        first = round(self.start * SAMPLE_RATE)
        left = round((self.start + self.seconds) * SAMPLE_RATE) - first
        for block in file_blocks(Path(self.file)):
            wanted, first = block[first:][:left], max(0, first - len(block))
            left -= len(wanted)
            if len(wanted):
                yield wanted
            if not left:
                return


def file_blocks(file: Path) -> Iterator[Signal]:
    from earmark.audio.decode import open_recording  # most jobs decode nothing
    from earmark.audio.stream import mono_blocks

    with open_recording(file) as recording:
        yield from mono_blocks(recording)


def save_recordings(path: Path, recordings: Iterable[AnnotatedRecording]) -> None:
    """A row an annotation; a recording that has none gets a row without a label."""
    rows = [
        vars(recording) | annotation._asdict()
        for recording in recordings
        for annotation in recording.annotations or [Annotation(0, 0, "")]
    ]
    write_csv(path, rows, _COLUMNS)


def load_recordings(
    path: str | Path, files: Mapping[str, str] | None = None
) -> Sequence[AnnotatedRecording]:
    """A corpus may move, so reading its recordings takes `files`: where each `path` lies now."""
    found: dict[tuple[str, ...], list[Annotation]] = defaultdict(list)
    for row in read_csv(path):
        annotations = found[tuple(row[name] for name in _COLUMNS[:-3])]
        if row["label"]:
            annotations.append(Annotation(float(row["onset"]), float(row["offset"]), row["label"]))
    where = files or defaultdict(str)
    return [
        AnnotatedRecording(name, where[name], source, group, fold, float(at), float(span), (*own,))
        for (name, source, group, fold, at, span), own in found.items()
    ]
