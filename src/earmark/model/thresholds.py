"""Calibration, and each class's threshold: from held-out data, or from a budget of false alarms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize_scalar

from earmark.arrays import Array
from earmark.detection.finder import Check

_GRID = np.arange(10, 96) / 100
_EVENTS_THAT_COUNT = 3  # of one group
_SYNTHETIC_FALSE_ALARM_COST = 4.0  # in misses
_STANDARD_ERRORS = 2
_NOTED_SCORES = 200

ENOUGH_TO_TELL = 10  # independent examples of a class
DEFAULT_THRESHOLD = 0.5
_FALSE_ACCEPT_FRACTION = 0.01


def chosen_threshold(check: Check, label: str) -> float:
    """Of the thresholds that do as well as the best, within chance, the nearest to theory's.

    On recordings the aim is F1, which calibrated scores maximise at half of the best F1 (Lipton
    et al., 2014). Mixed scenes hold far more events than a real place does, so there the aim is
    the least cost, and a false alarm costs more than a miss.
    """
    counts = check.matching.sweep(_GRID, label)
    if check.synthetic:
        missed, wrong = counts.events - counts.events_found, counts.false_alarms
        miss_cost, wrong_cost = check.event_weight, _SYNTHETIC_FALSE_ALARM_COST
        in_theory = wrong_cost / (1 + wrong_cost)
    else:
        missed, wrong = counts.events - counts.matches, counts.detections - counts.matches
        # At these costs, the threshold of least cost is that of the best F1.
        in_theory = wrong_cost = float(np.nan_to_num(counts.f1).max() or 1) / 2
        miss_cost = 1 - wrong_cost
    costs = miss_cost * missed + wrong_cost * wrong
    best = costs.argmin()
    # Only the mistakes that lie between two thresholds make their costs differ.
    between = np.abs([missed - missed[best], wrong - wrong[best]])
    variance = np.square([miss_cost, wrong_cost]) @ between
    if not check.synthetic and check.groups:  # the mistakes in one recording go together
        variance *= max(1, counts.events / (_EVENTS_THAT_COUNT * check.groups))
    good = _GRID[costs <= costs[best] + _STANDARD_ERRORS * np.sqrt(variance)]
    return float(good[np.abs(good - in_theory).argmin()])


def check_note(check: Check, label: str, threshold: float) -> dict[str, Any]:
    """One class's entry in a model's `notes["checks"]`."""
    scores = [max(one.found_at, -1) for one in check.matching.events if one.label == label]
    counts = check.matching.sweep(threshold, label)
    note = clips_note(
        np.array(scores), check.groups * (1 if check.synthetic else _EVENTS_THAT_COUNT)
    )
    note |= {"on": "scenes" if check.synthetic else "recordings", "threshold": threshold}
    if not check.synthetic and counts.detections:  # a scene's false alarms are no real place's
        note["precision"] = round(float(counts.precision), 4)
    return note


def clips_note(scores: Array, independent: int) -> dict[str, Any]:
    """Quantiles of the true events' `scores`, which give the recall at any threshold.

    They are worth as much as `independent` events that have nothing in common.
    """
    count = min(len(scores), _NOTED_SCORES)
    kept = np.sort(scores)[((np.arange(count) + 0.5) * len(scores) / max(count, 1)).astype(int)]
    sizes = {"events": len(scores), "independent": min(independent, len(scores))}
    return {"on": "clips", **sizes, "scores": kept.round(5).tolist()}


def recall_at(note: Mapping[str, Any], threshold: float) -> float:
    """The fraction of the held-out events in `note` that reach `threshold`."""
    return float(np.mean(np.array(note["scores"] or [-1]) >= threshold))


def budgeted_thresholds(
    current: Mapping[str, float], scores: Mapping[str, Sequence[float]], allowed: int
) -> dict[str, float]:
    """Thresholds that pass at most `allowed` of each class's false candidates' `scores` in all.

    Classes share the budget evenly, and what one does not need goes to the rest. A recording too
    short to allow even one false alarm says nothing in favour of lowering a threshold.
    """
    floors = {
        label: min(old, DEFAULT_THRESHOLD) if allowed else old for label, old in current.items()
    }
    ranked = {
        label: sorted((one for one in scores.get(label, ()) if one >= floor), reverse=True)
        for label, floor in floors.items()
    }
    for done, label in enumerate(sorted(ranked, key=lambda label: len(ranked[label]))):
        quota = min(len(ranked[label]), allowed // (len(ranked) - done))
        allowed -= quota
        for cut in ranked[label][quota : quota + 1]:
            # Clear of rounding, which differs between machines.
            floors[label] = cut + 1e-4 * (1 - cut) + 1e-12
    return floors


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def calibration(
    scores: Array, targets: Array, weights: Array | None = None
) -> tuple[float, list[float]]:
    """Temperature scaling: the slope of a softmax over `scores`, and each class's threshold.

    `scores` is (clips, classes). One slope never changes which class wins, so a model labels
    clips exactly as the cross-validation that measured it did. A class's threshold lets through
    1% of the other classes' clips, and is at least one half.
    """
    count = scores.shape[1]
    weights = np.ones(len(targets)) if weights is None else weights
    # Platt's softened targets: a few perfectly separated clips do not justify certainty.
    smoothing = 1 / (np.bincount(targets, weights, count)[targets, None] + 2)
    soft_targets = np.where(
        np.eye(count, dtype=bool)[targets], 1 - smoothing, smoothing / (count - 1)
    )
    spread = float(scores.std()) or 1.0

    def loss(slope: float) -> float:
        predicted = softmax(slope * scores / spread)
        return float(
            0.05 * slope**2 - weights @ (soft_targets * np.log(predicted + 1e-300)).sum(axis=1)
        )

    slope = float(minimize_scalar(loss, bounds=(1e-3, 100)).x) / spread
    probabilities = softmax(slope * scores.astype(float))
    others = (probabilities[targets != target, target] for target in range(count))
    return slope, [
        max(
            DEFAULT_THRESHOLD,
            float(np.quantile(own, 1 - _FALSE_ACCEPT_FRACTION)) if len(own) else 0,
        )
        for own in others
    ]
