"""A finder's dataset, split into a training side and a held-out side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.stream import regroup
from earmark.corpus.annotations import AnnotatedRecording, Annotation
from earmark.corpus.folds import held_out_groups
from earmark.corpus.labels import UNSURE
from earmark.corpus.manifest import GENERATED
from earmark.corpus.verdicts import WRONG
from earmark.features.bands import centroid
from earmark.features.envelope import sounding_spans
from earmark.methods.dataset import Dataset
from earmark.parallel import thread_map
from earmark.scenes.distractors import distractors, surroundings
from earmark.scenes.mixing import Mixer, Scene
from earmark.scenes.noise import Noise
from earmark.seeds import Random, generator
from earmark.storage.ragged import Joined, Selection

_HELD_ONE_IN = 5
_FEWEST_TO_SPLIT = 50  # clips of a class; of fewer, a fifth would tell little and be missed
_MEASURED_CLIPS = 200  # of a class
_SPEED_RANGES = (0.05, 0.35)
_SPREAD_OF_ONE = 0.15  # in log pitch; one or two examples cannot show how much a sound varies
_DISTRACTORS, _DISTRACTORS_WITHOUT_CLIPS = 1000, 120

_EXCERPT_SECONDS = 30
_MAX_SECONDS = 3600  # of excerpts with events, and as many without


@dataclass(frozen=True)
class SideAudio:
    """One side of the split: what mixes its scenes, and its annotated audio."""

    mixer: Mixer
    excerpts: Sequence[SampledScene]


@dataclass(frozen=True)
class Material:
    classes: list[str]
    held_groups: dict[str, int]  # by class: how many groups its check rests on
    durations: list[list[float]]  # by class, of a sample of them, in seconds
    gaps: list[float]  # seconds between annotated events of one class
    recorded_fraction: float  # the fraction of the events that lie in annotated recordings
    training: SideAudio
    held: SideAudio
    everything: Mixer


def material_of(dataset: Dataset, false_alarms: Sequence[Array], seed: int) -> Material:
    """Hold out a fifth of groups, noises and generated sounds. `false_alarms` join negatives."""
    rng, labels = generator(seed, "finder", "sides"), dataset.labels
    classes = [label for label in dataset.manifest.classes if label not in dataset.background]
    recorded = np.isin(
        dataset.manifest.column("source"), [one.source for one in dataset.recordings]
    )
    generated = dataset.manifest.column("path") == GENERATED  # the mixer makes its own
    is_clip = np.isin(labels, classes) & ~recorded
    scarce = [
        label for label, count in Counter(labels[is_clip]).items() if count < _FEWEST_TO_SPLIT
    ]
    spare = ~np.isin(dataset.groups, dataset.groups[is_clip & np.isin(labels, scarce)])
    # A background class has no threshold to check, but its clips must be new to the check too.
    held = held_out_groups(labels[spare], dataset.groups[spare], _HELD_ONE_IN, rng)
    is_held = np.isin(dataset.groups, held)
    samples = [
        rng.permutation(np.flatnonzero(labels == label))[:_MEASURED_CLIPS] for label in classes
    ]
    pitches = [np.log([centroid(dataset.signals[row]) for row in rows]) for rows in samples]
    spread = np.median([np.hypot(own.std(), _SPREAD_OF_ONE / len(own)) for own in pitches])
    speed_range = float(np.clip(2 * spread, *_SPEED_RANGES))

    generate = _DISTRACTORS if is_clip.any() else _DISTRACTORS_WITHOUT_CLIPS

    def mixer(rows: Array, noises: Sequence[Noise], pattern: Array) -> Mixer:
        def clips(chosen: Array) -> Selection:
            return Selection(dataset.signals, np.flatnonzero(chosen & rows & ~recorded))

        mined, *banks = (
            Selection(bank, np.flatnonzero(np.resize(pattern, len(bank))))
            for bank in (false_alarms, distractors(generate), surroundings(generate // 12))
        )
        by_class = {label: own for label in classes if len(own := clips(labels == label))}
        others = Joined(clips(~np.isin(labels, classes) & ~generated), mined)
        hard_negatives = clips(dataset.manifest.column("verdict") == WRONG)
        return Mixer(by_class, others, noises, banks[0], banks[1], speed_range, hard_negatives)

    def durations(row: int) -> list[float]:
        if recorded[row]:
            return [dataset.manifest.clips[row].seconds]
        spans = sounding_spans(dataset.signals[row])
        return [(end - start) / SAMPLE_RATE for start, end, loud in spans if loud]

    pattern = np.arange(_HELD_ONE_IN) == 0
    noises, excerpts = _split_noises(dataset.noises, rng), sample_excerpts(dataset, classes, rng)
    return Material(
        classes,
        {label: len(set(dataset.groups[is_held & (labels == label)])) for label in classes},
        [[*durations(row) for row in rows] for rows in samples],
        [*_gaps(one.events) for one in dataset.recordings],
        float(recorded[np.isin(labels, classes)].mean()),
        SideAudio(
            mixer(~is_held, noises[0], ~pattern), [one for one in excerpts if one.group not in held]
        ),
        SideAudio(
            mixer(is_held, noises[1], pattern), [one for one in excerpts if one.group in held]
        ),
        mixer(np.ones(len(labels), bool), dataset.noises, np.ones(1, bool)),
    )


def _gaps(events: Sequence[Annotation]) -> Iterator[float]:
    ordered = sorted(events, key=lambda one: (one.label, one.onset))
    return (two.onset - one.offset for one, two in pairwise(ordered) if one.label == two.label)


def _split_noises(noises: Sequence[Noise], rng: Random) -> tuple[list[Noise], list[Noise]]:
    """The training and the held-out noises: by recording if there are enough, or else by time."""
    segments = [*noise.segments for noise in noises]
    if len(segments) >= _HELD_ONE_IN:
        held = rng.permutation(len(segments)) % _HELD_ONE_IN == 0
        return (
            [Noise([segments[index]]) for index in np.flatnonzero(~held)],
            [Noise([segments[index]]) for index in np.flatnonzero(held)],
        )
    parts = [np.split(segment, [len(segment) // _HELD_ONE_IN]) for segment in segments]
    training, checking = ([Noise([two[at]]) for two in parts if two[at].any()] for at in (1, 0))
    return training, checking


class SampledScene(NamedTuple):
    scene: Scene
    stands_for: float  # its sampling weight: how many excerpts it represents
    group: str


def sample_excerpts(dataset: Dataset, classes: Sequence[str], rng: Random) -> list[SampledScene]:
    """Those with rare classes are the likeliest."""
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

    def read(index: int) -> list[SampledScene]:
        recording, wanted = dataset.recordings[index], chosen[index]
        signals = regroup(recording.blocks(), _excerpt_length(recording))
        return [
            SampledScene(
                Scene(signal.copy(), wanted[number][0]), wanted[number][1], recording.group
            )
            for number, signal in zip(range(max(wanted, default=-1) + 1), signals, strict=False)
            if number in wanted
        ]

    return [*own for own in thread_map(read, range(len(chosen)))]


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
