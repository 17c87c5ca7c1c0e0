"""Adapting `robust` to a new place from unlabelled audio, only if that does no harm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import around_peak
from earmark.corpus.folds import held_out_groups
from earmark.methods.dataset import Dataset
from earmark.methods.robust.regression import TwoRegressions
from earmark.scenes.background import Background, learn_background
from earmark.scenes.noise import Noise, add_noise
from earmark.seeds import Random, generator

_MAX_UNLABELLED = 200
_LONGEST = 10 * SAMPLE_RATE  # of any one signal, the part around its peak is used
_MIXES = 320
_MAX_MIXES_PER_CLIP = 4
_SNR_DB = (-4.0, 8.0)
_HELD_ONE_IN = 3
_REHEARSAL_ROWS = 320  # earlier training rows, so that other noises are not forgotten
_RIDGE = 0.5
_CONFIDENT_MARGIN = 0.8  # between the two highest scores; a certain clip has about 2
_NOVEL = 2.0  # times as far from the background as its own segments are
_BACKGROUND_PROBES = 16


@dataclass(frozen=True)
class Outcome:
    """Errors are balanced over classes, on held-out clips in the learned noise.

    If nothing could be validated, the errors are NaN.
    """

    system: TwoRegressions
    accepted: bool
    reason: str
    pseudo_labels: int
    error_before: float
    error_after: float
    held_out: tuple[Array, Array, Array] | None  # scores (clips, classes), targets and groups


@dataclass(frozen=True)
class _SiteFeatures:
    """Descriptors (signals, 1, features) of the site's likely events, and of its background."""

    events: Array
    background: Array


def adapt_robust(
    system: TwoRegressions, labelled: Dataset, unlabelled: Sequence[Signal]
) -> Outcome:
    """Update a copy of `system` on labelled clips in the new noise, and on pseudo-labelled events.

    The same steps are first validated on a model trained without some of the labelled groups.
    If they raise its error on those groups, `system` comes back as it is.
    """
    rng = generator(system.seed, "adaptation")
    targets = np.searchsorted(system.classes_, labelled.labels)
    held = np.isin(labelled.groups, held_out_groups(targets, labelled.groups, _HELD_ONE_IN, rng))
    rows = _rows_to_mix(targets, rng)
    mix_targets, held_mixes = targets[rows], held[rows]
    if len(np.unique(mix_targets[held_mixes])) < 2 or held_mixes.all():
        return _declined(system, "too few labelled groups to hold some out. Add recordings.")
    sample = np.sort(rng.permutation(len(unlabelled))[:_MAX_UNLABELLED])
    sampled = [around_peak(unlabelled[index], _LONGEST) for index in sample.tolist()]
    background = learn_background(sampled)
    if background is None:
        return _declined(system, "the audio holds too little background. Record for longer.")

    site = _site_features(system, sampled, background, rng)
    mixes = _extract(
        system, [_mix(labelled.signals[row], background.noise, rng) for row in rows.tolist()]
    )
    validation_model = replace(system).fit_dataset(labelled.subset(np.flatnonzero(~held)))
    features = labelled.features()
    rehearsal = rng.permutation(len(features))[:_REHEARSAL_ROWS]
    examples = np.concatenate([mixes, [features[row] for row in rehearsal.tolist()]])
    sources = np.concatenate([rows, rehearsal % len(targets)])
    allowed = ~held[sources]
    validated, _ = _self_train(validation_model, examples[allowed], targets[sources[allowed]], site)
    scores = validated.decision_function(list(mixes[held_mixes]))
    before = _balanced_error(
        validation_model.decision_function(list(mixes[held_mixes])), mix_targets[held_mixes]
    )
    after = _balanced_error(scores, mix_targets[held_mixes])

    reason = f"error on held-out clips in this noise went from {before:.1%} to {after:.1%}."
    held_out = scores, mix_targets[held_mixes], labelled.groups[rows[held_mixes]]
    if after > before:
        return Outcome(system, False, reason, 0, before, after, held_out)
    adapted, added = _self_train(system, examples, targets[sources], site)
    return Outcome(adapted, True, reason, added, before, after, held_out)


def _declined(system: TwoRegressions, reason: str) -> Outcome:
    return Outcome(system, False, reason, 0, np.nan, np.nan, None)


def _ranks_in_class(targets: Array) -> Array:
    """How many earlier items have the same target."""
    order = targets.argsort(kind="stable")
    ranks = np.empty(len(targets), int)
    ranks[order] = np.arange(len(targets)) - targets[order].searchsorted(targets[order])
    return ranks


def _rows_to_mix(targets: Array, rng: Random) -> Array:
    """A bounded draw of clips, a class at a time; a small corpus is gone through again."""
    rows = rng.permutation(len(targets))
    rows = rows[_ranks_in_class(targets[rows]).argsort(kind="stable")]
    return np.resize(rows, min(_MIXES, _MAX_MIXES_PER_CLIP * len(rows)))


def _mix(signal: Signal, noise: Noise, rng: Random) -> Signal:
    signal = np.asarray(around_peak(signal, _LONGEST), np.float32)
    return add_noise(signal, noise.excerpt(len(signal), rng), rng.uniform(*_SNR_DB))


def _extract(system: TwoRegressions, signals: Sequence[Signal]) -> Array:
    rows = [system.extract(signal) for signal in signals]
    return np.array(rows, np.float32).reshape(-1, 1, len(system.mean_))


def _site_features(
    system: TwoRegressions,
    sampled: Sequence[Signal],
    background: Background,
    rng: Random,
) -> _SiteFeatures:
    novel = np.flatnonzero(background.novelty_db > _NOVEL * background.typical_db)
    lengths = rng.integers(SAMPLE_RATE // 2, 5 * SAMPLE_RATE, _BACKGROUND_PROBES).tolist()
    return _SiteFeatures(
        events=_extract(system, [sampled[index] for index in novel.tolist()]),
        background=_extract(system, [background.noise.excerpt(size, rng) for size in lengths]),
    )


def _self_train(
    system: TwoRegressions, examples: Array, targets: Array, site: _SiteFeatures
) -> tuple[TwoRegressions, int]:
    """The system updated on `examples` and on pseudo-labelled events, and how many of those."""
    teacher = system.corrected(list(examples), targets, _RIDGE)
    chosen, predicted = _pseudo_label(teacher, site)
    if not len(chosen):
        return teacher, 0
    clips = [*examples, *site.events[chosen]]
    return system.corrected(clips, np.concatenate([targets, predicted]), _RIDGE), len(chosen)


def _pseudo_label(teacher: TwoRegressions, site: _SiteFeatures) -> tuple[Array, Array]:
    """The indices and targets of the most confident events, up to an equal quota a class."""
    scores = teacher.decision_function(list(site.events))
    predicted, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
    margins = ranked[:, -1] - ranked[:, -2]
    # Whatever class the background resembles, a clip must fit it better than the background does.
    to_beat = teacher.decision_function(list(site.background)).max(axis=0)
    confident = np.flatnonzero((margins > _CONFIDENT_MARGIN) & (ranked[:, -1] > to_beat[predicted]))
    confident = confident[np.argsort(-margins[confident])]
    chosen = confident[
        _ranks_in_class(predicted[confident]) < max(1, len(scores) // scores.shape[1])
    ]
    return chosen, predicted[chosen]


def _balanced_error(scores: Array, targets: Array) -> float:
    wrong = scores.argmax(axis=1) != targets
    return float(np.mean([wrong[targets == target].mean() for target in np.unique(targets)]))
