"""Adapting `robust` to a new place from unlabelled audio, only if that does no harm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import around_peak
from earmark.corpus.holdout import greedy_held_out_mask
from earmark.methods.dataset import Dataset
from earmark.methods.robust.system import Robust
from earmark.scenes.background import Background, learn_background
from earmark.scenes.noise import Noise, add_noise
from earmark.seeds import generator

_MOST_UNLABELLED = 200
_LONGEST = 10 * SAMPLE_RATE  # of any one signal, the part around its peak is used
_MIXES = 320
_MOST_MIXES_A_CLIP = 4
_SNR_DB = (-4.0, 8.0)
_HELD_OUT_SHARE = 1 / 3
_ANCHORS = 320  # earlier training rows, which hold the correction back in other noises
_RIDGE = 0.5
_CONFIDENT_MARGIN = 0.8  # between the two highest scores; a certain clip has about 2
_NOVEL = 2.0  # times as far from the background as its own stretches are
_BACKGROUND_PROBES = 16


@dataclass(frozen=True)
class Outcome:
    """The outcome. Errors are balanced over classes, on held-out clips in the learned noise.

    If there was nothing to judge, the errors are NaN and the held-out arrays are empty.
    """

    system: Robust
    accepted: bool
    reason: str
    pseudo_labels: int
    error_before: float
    error_after: float
    held_out_scores: Array
    held_out_targets: Array


@dataclass(frozen=True)
class _Place:
    """Descriptors of the place's likely events, and of its background alone."""

    events: Array
    background: Array


def adapt_robust(system: Robust, labelled: Dataset, unlabelled: Sequence[Signal]) -> Outcome:
    """Teach a copy of `system` the labelled clips in the place's noise, and its surest events.

    The same steps are first rehearsed on a model that has not seen some of the labelled groups.
    If they raise its error on those groups, `system` comes back as it is.
    """
    rng = generator(system.seed, "adaptation")
    targets = np.searchsorted(system.classes_, labelled.labels)
    held = greedy_held_out_mask(targets, labelled.groups, _HELD_OUT_SHARE, rng)
    rows = _rows_to_mix(targets, rng)
    wanted, judged = targets[rows], held[rows]
    if len(np.unique(wanted[judged])) < 2 or judged.all():
        return _unjudged(system, "too few labelled groups to hold some out. Add recordings.")
    sample = np.sort(rng.permutation(len(unlabelled))[:_MOST_UNLABELLED])
    heard = [around_peak(unlabelled[index], _LONGEST) for index in sample.tolist()]
    background = learn_background(heard)
    if background is None:
        return _unjudged(system, "the audio holds too little background. Record for longer.")

    place = _survey(system, heard, background, rng)
    mixes = _describe(
        system, [_mix(labelled.signals[row], background.noise, rng) for row in rows.tolist()]
    )
    stand_in = replace(system).fit_dataset(labelled.subset(np.flatnonzero(~held)))
    features = labelled.features()
    anchors = rng.permutation(len(features))[:_ANCHORS]
    lesson = np.concatenate([mixes, [features[row] for row in anchors.tolist()]])
    sources = np.concatenate([rows, anchors % len(targets)])
    allowed = ~held[sources]
    rehearsed, _ = _teach(stand_in, lesson[allowed], targets[sources[allowed]], place)
    scores = rehearsed.decision_function(list(mixes[judged]))
    before = _balanced_error(stand_in.decision_function(list(mixes[judged])), wanted[judged])
    after = _balanced_error(scores, wanted[judged])

    reason = f"error on held-out clips in this noise went from {before:.1%} to {after:.1%}."
    if after > before:
        return Outcome(system, False, reason, 0, before, after, scores, wanted[judged])
    adapted, added = _teach(system, lesson, targets[sources], place)
    return Outcome(adapted, True, reason, added, before, after, scores, wanted[judged])


def _unjudged(system: Robust, reason: str) -> Outcome:
    scores, targets = np.zeros((0, len(system.classes_))), np.zeros(0, int)
    return Outcome(system, False, reason, 0, np.nan, np.nan, scores, targets)


def _ranks_in_class(targets: Array) -> Array:
    """How many earlier items have the same target."""
    order = targets.argsort(kind="stable")
    ranks = np.empty(len(targets), int)
    ranks[order] = np.arange(len(targets)) - targets[order].searchsorted(targets[order])
    return ranks


def _rows_to_mix(targets: Array, rng: np.random.Generator) -> Array:
    """A bounded draw of clips, a class at a time; a small corpus is gone through again."""
    rows = rng.permutation(len(targets))
    rows = rows[_ranks_in_class(targets[rows]).argsort(kind="stable")]
    return np.resize(rows, min(_MIXES, _MOST_MIXES_A_CLIP * len(rows)))


def _mix(signal: Signal, noise: Noise, rng: np.random.Generator) -> Signal:
    signal = np.asarray(around_peak(signal, _LONGEST), np.float32)
    return add_noise(signal, noise.excerpt(len(signal), rng), rng.uniform(*_SNR_DB))


def _describe(system: Robust, signals: Sequence[Signal]) -> Array:
    rows = [system.extract(signal) for signal in signals]
    return np.array(rows, np.float32).reshape(-1, 1, len(system.mean_))


def _survey(
    system: Robust, heard: Sequence[Signal], background: Background, rng: np.random.Generator
) -> _Place:
    novel = np.flatnonzero(background.novelty_db > _NOVEL * background.typical_db)
    lengths = rng.integers(SAMPLE_RATE // 2, 5 * SAMPLE_RATE, _BACKGROUND_PROBES).tolist()
    return _Place(
        events=_describe(system, [heard[index] for index in novel.tolist()]),
        background=_describe(system, [background.noise.excerpt(size, rng) for size in lengths]),
    )


def _teach(system: Robust, lesson: Array, targets: Array, place: _Place) -> tuple[Robust, int]:
    """The system corrected on `lesson` and on pseudo-labelled events, and how many of those."""
    teacher = system.corrected(list(lesson), targets, _RIDGE)
    chosen, guesses = _pseudo_label(teacher, place)
    if not len(chosen):
        return teacher, 0
    clips = [*lesson, *place.events[chosen]]
    return system.corrected(clips, np.concatenate([targets, guesses]), _RIDGE), len(chosen)


def _pseudo_label(teacher: Robust, place: _Place) -> tuple[Array, Array]:
    """The surest events of each class, up to an equal share, and their targets."""
    scores = teacher.decision_function(list(place.events))
    guesses, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
    margins = ranked[:, -1] - ranked[:, -2]
    # Whatever class the background resembles, a clip must fit it better than the background does.
    to_beat = teacher.decision_function(list(place.background)).max(axis=0)
    sure = np.flatnonzero((margins > _CONFIDENT_MARGIN) & (ranked[:, -1] > to_beat[guesses]))
    sure = sure[np.argsort(-margins[sure])]
    chosen = sure[_ranks_in_class(guesses[sure]) < max(1, len(scores) // scores.shape[1])]
    return chosen, guesses[chosen]


def _balanced_error(scores: Array, targets: Array) -> float:
    wrong = scores.argmax(axis=1) != targets
    return float(np.mean([wrong[targets == target].mean() for target in np.unique(targets)]))
