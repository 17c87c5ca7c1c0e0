"""Recordings in which every event is marked, and the clips that are cut from them.

They may last hours, and stay on disk.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.corpus.entries import Entry
from earmark.corpus.labels import BACKGROUND, UNSURE
from earmark.errors import raise_all
from earmark.seeds import generator
from earmark.storage.csv_files import read_csv, write_csv
lazy from earmark.audio.decode import open_recording  # most jobs decode nothing
lazy from earmark.audio.reader import Dropout, RecordingReader

_DESCRIPTION = ("path", "source", "group", "fold")
_COLUMNS = (*_DESCRIPTION, "start", "seconds", "onset", "offset", "label")

OVERRUN_SECONDS = 0.5  # labels are dragged past the end, and decoders differ on where it is
_LONGEST_CLIP_SECONDS = 30.0
_SHORTEST_BACKGROUND_SECONDS = 0.05
_MIN_BACKGROUNDS = 4


class Annotation(NamedTuple):
    onset: float  # seconds
    offset: float
    label: str

    def slowed(self, factor: float) -> Annotation:
        return Annotation(self.onset * factor, self.offset * factor, self.label)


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
    hearing: Hearing = SPEECH_BAND  # its times are as heard

    def gaps(self) -> list[tuple[float, float]]:
        """The spans that hold only background, in seconds."""
        return gaps_between(self.annotations, self.seconds)

    def heard_with(self, hearing: Hearing) -> AnnotatedRecording:
        factor = hearing.rate / self.hearing.rate
        slowed = tuple(one.slowed(factor) for one in self.annotations)
        start, seconds = self.start * factor, self.seconds * factor
        return replace(self, start=start, seconds=seconds, annotations=slowed, hearing=hearing)

    def blocks(self) -> Iterator[Signal]:
        """Its audio, exactly as `detect` would decode the file."""
        first = round(self.start * SAMPLE_RATE)
        left = round((self.start + self.seconds) * SAMPLE_RATE) - first
        for block in file_blocks(Path(self.file), self.hearing):
            wanted, first = block[first:][:left], max(0, first - len(block))
            left -= len(wanted)
            if len(wanted):
                yield wanted
            if not left:
                return


def gaps_between(annotations: Sequence[Annotation], seconds: float) -> list[tuple[float, float]]:
    gaps, reached = [], 0.0
    for onset, offset, _ in [*annotations, (seconds, seconds, "")]:
        if onset > reached:
            gaps.append((reached, onset))
        reached = max(reached, offset)
    return gaps


def file_blocks(file: Path, hearing: Hearing = SPEECH_BAND) -> Iterator[Signal]:
    with open_recording(file) as recording:
        yield from RecordingReader(str(file), recording, hearing=hearing)


def read_through(file: Path) -> tuple[RecordingReader, float]:
    """A reader that has reached the end, and so knows what was wrong; and the seconds it gave."""
    with open_recording(file) as recording:
        reader = RecordingReader(str(file), recording)
        return reader, sum(map(len, reader)) / SAMPLE_RATE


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


def annotations_of(
    entries: Sequence[Entry], seconds: float, dropouts: Sequence[Dropout] = ()
) -> list[Annotation]:
    """The labelled rows of a file that lasts `seconds`. Its dropouts are unsure.

    So is an event that lies mostly in one, or that a damaged file ends before. A point label
    is an unsure span, and inside it one of no length.
    """
    labelled = [entry for entry in entries if entry.label]
    may_be_cut = any(one.kind == "damaged" for one in dropouts)
    raise_all(
        [
            f"{entry.where}: the times lie outside {entry.file}, which lasts {seconds:.2f} s. "
            "Correct them; they are in seconds."
            for entry in labelled
            if entry.label != UNSURE
            and not may_be_cut
            and ((entry.start or 0) >= seconds or (entry.end or 0) > seconds + OVERRUN_SECONDS)
        ]
    )
    found = [Annotation(one.start, one.end, UNSURE) for one in dropouts if one.end > one.start]
    for entry in labelled:
        onset, offset = entry.start or 0.0, entry.end or seconds
        lost = any(one.start < (onset + offset) / 2 < one.end for one in dropouts)
        lost |= may_be_cut and offset > seconds
        found.append(Annotation(onset, min(offset, seconds), UNSURE if lost else entry.label))
        if entry.point is not None:
            found.append(Annotation(entry.point, entry.point, UNSURE))
    return sorted(one for one in found if one.onset < seconds)


def recordings_of(
    entries: Sequence[Entry], annotations: Sequence[Annotation], source: str, seconds: float
) -> list[AnnotatedRecording]:
    """One file as a recording for each of its blocks."""
    blocks = {entry.block: entry for entry in entries}
    return [
        AnnotatedRecording(
            like.path,
            str(like.file.resolve()),
            source,
            like.group,
            like.fold,
            start,
            min(end, seconds) - start,
            tuple(
                Annotation(max(onset, start) - start, min(offset, end) - start, label)
                for onset, offset, label in annotations
                if onset < end and (offset > start or onset == start)
            ),
        )
        for (start, end), like in sorted(blocks.items())
        if start < seconds
    ]


def clips_of(
    recording: AnnotatedRecording, like: Entry, lengths: Sequence[float], seed: int
) -> Iterator[Entry]:
    """Each event, and some background in pieces of the events' `lengths`, lest length tell."""
    for onset, offset, label in [*recording.events, *_backgrounds(recording, lengths, seed)]:
        start = recording.start + onset
        end = start + min(offset - onset, _LONGEST_CLIP_SECONDS)
        yield replace(like, label=label, group=recording.group, start=start, end=end, where="")


def _backgrounds(
    recording: AnnotatedRecording, lengths: Sequence[float], seed: int
) -> Iterator[Annotation]:
    """Pieces that do not overlap, spread evenly over the time between the events."""
    rng = generator(seed, recording.source, "background", repr(recording.start))
    usual = float(np.median(lengths))
    shortest = max(_SHORTEST_BACKGROUND_SECONDS, usual / 2)
    slots: list[tuple[float, float]] = []
    for onset, offset in recording.gaps():
        if offset - onset >= shortest:
            count = max(1, math.floor((offset - onset) / max(2 * usual, shortest)))
            edges = np.linspace(onset, offset, count + 1).tolist()
            slots += pairwise(edges)
    classes = len({event.label for event in recording.events}) or 1
    wanted = max(_MIN_BACKGROUNDS, len(recording.events) // classes)
    for slot in sorted(rng.permutation(len(slots))[:wanted].tolist()):
        onset, offset = slots[slot]
        length = min(offset - onset, max(usual / 2, lengths[int(rng.integers(len(lengths)))]))
        onset += rng.random() * (offset - onset - length)
        yield Annotation(onset, onset + length, BACKGROUND)
