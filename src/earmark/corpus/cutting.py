"""From an annotated file's rows to its recordings, and to the clips that train a classifier."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from earmark.corpus.entries import Entry
from earmark.corpus.labels import BACKGROUND, UNSURE
from earmark.corpus.recordings import AnnotatedRecording, Annotation
from earmark.errors import raise_all
from earmark.seeds import generator

_OVERRUN_SECONDS = 0.5  # labels are dragged past the end, and decoders differ on where it is
_LONGEST_CLIP_SECONDS = 30.0
_SHORTEST_BACKGROUND_SECONDS = 0.05
_MIN_BACKGROUNDS = 4


def annotations_of(entries: Sequence[Entry], seconds: float) -> list[Annotation]:
    """The labelled rows of a file that lasts `seconds`."""
    labelled = [entry for entry in entries if entry.label]
    raise_all(
        [
            f"{entry.where}: the times lie outside {entry.file}, which lasts {seconds:.2f} s. "
            "Correct them; they are in seconds."
            for entry in labelled
            if entry.label != UNSURE
            and ((entry.start or 0) >= seconds or (entry.end or 0) > seconds + _OVERRUN_SECONDS)
        ]
    )
    return sorted(
        Annotation(entry.start or 0.0, min(entry.end or seconds, seconds), entry.label)
        for entry in labelled
        if (entry.start or 0) < seconds
    )


def recordings_of(
    entries: Sequence[Entry], source: str, seconds: float
) -> list[AnnotatedRecording]:
    """One file's rows as a recording for each of its blocks."""
    blocks = defaultdict(list)
    for entry in entries:
        blocks[entry.block].append(entry)
    return [
        AnnotatedRecording(
            own[0].path,
            str(own[0].file.resolve()),
            source,
            own[0].group,
            own[0].fold,
            start,
            min(end, seconds) - start,
            tuple(
                Annotation(onset - start, offset - start, label)
                for onset, offset, label in annotations_of(own, seconds)
            ),
        )
        for (start, end), own in sorted(blocks.items())
        if annotations_of(own, seconds) or start < seconds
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
        length = min(offset - onset, max(shortest, lengths[int(rng.integers(len(lengths)))]))
        onset += rng.random() * (offset - onset - length)
        yield Annotation(onset, onset + length, BACKGROUND)
