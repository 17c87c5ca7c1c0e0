"""A bounded sample of annotated recordings, in excerpts of about 30 s."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.audio.stream import regroup
from earmark.corpus.labels import UNSURE
from earmark.corpus.recordings import AnnotatedRecording, Annotation
from earmark.methods.dataset import Dataset
from earmark.parallel import thread_map
from earmark.scenes.mixing import Scene

_EXCERPT_SECONDS = 30
_MAX_SECONDS = 3600  # of excerpts with events, and as many without


class Excerpt(NamedTuple):
    scene: Scene
    stands_for: float  # its sampling weight: how many excerpts it represents


def sample_excerpts(
    dataset: Dataset, classes: Sequence[str], rng: np.random.Generator
) -> list[tuple[str, Excerpt]]:
    """Each excerpt with its recording's group. Those with rare classes are the likeliest."""
    pieces = [
        (index, number, annotations)
        for index, recording in enumerate(dataset.recordings)
        for number, annotations in enumerate(_annotations_by_excerpt(recording, classes))
    ]
    rarity = {label: 1 / np.count_nonzero(dataset.labels == label) for label in classes}
    priority = np.array([sum(rarity.get(one.label, 0) for one in own) for *_, own in pieces])
    seconds = np.array([_excerpt_length(dataset.recordings[at]) for at, *_ in pieces]) / SAMPLE_RATE
    order = np.argsort(rng.exponential(size=len(pieces)) / np.where(priority > 0, priority, 1))
    chosen: list[dict[int, tuple[list[Annotation], float]]] = [{} for _ in dataset.recordings]
    for stratum in (order[priority[order] > 0], order[priority[order] == 0]):
        kept = stratum[np.cumsum(seconds[stratum]) <= _MAX_SECONDS]
        for index, number, annotations in (pieces[at] for at in kept):
            chosen[index][number] = annotations, seconds[stratum].sum() / seconds[kept].sum()

    def read(index: int) -> list[tuple[str, Excerpt]]:
        recording, wanted = dataset.recordings[index], chosen[index]
        signals = regroup(recording.blocks(), _excerpt_length(recording))
        return [
            (recording.group, Excerpt(Scene(signal.copy(), wanted[number][0]), wanted[number][1]))
            for number, signal in zip(range(max(wanted, default=-1) + 1), signals, strict=False)
            if number in wanted
        ]

    return [one for own in thread_map(read, range(len(chosen))) for one in own]


def _excerpt_length(recording: AnnotatedRecording) -> int:
    count = max(1, round(recording.seconds / _EXCERPT_SECONDS))
    return int(recording.seconds * SAMPLE_RATE / count) + 2


def _annotations_by_excerpt(
    recording: AnnotatedRecording, classes: Sequence[str]
) -> Iterator[list[Annotation]]:
    """The lesser part of a short event that a cut divides is neither an event nor background."""
    seconds = _excerpt_length(recording) / SAMPLE_RATE
    found: list[list[Annotation]] = [[] for _ in range(int(recording.seconds / seconds) + 1)]
    for onset, offset, label in recording.annotations:
        last = min(int(offset / seconds), len(found) - 1)
        for number in range(int(onset / seconds), last + 1) if label in (*classes, UNSURE) else ():
            start, end = max(onset - number * seconds, 0), min(offset - number * seconds, seconds)
            kept = end - start >= min((offset - onset) / 2, 1)
            found[number].append(Annotation(start, end, label if kept else UNSURE))
    return iter(found)
