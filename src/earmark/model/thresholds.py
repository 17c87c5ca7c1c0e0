"""Calibration, and each class's threshold: from held-out data, or from a budget of false alarms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize_scalar

from earmark.arrays import Array
from earmark.detection.finder import Check

_GRID = np.arange(10, 96) / 100
_SYNTHETIC_FALSE_ALARM_COST = 3.0  # in misses
_STANDARD_ERRORS = 2
_NOTED_SCORES = 200

DEFAULT_THRESHOLD = 0.5
_FALSE_ACCEPT_FRACTION = 0.01


def chosen_threshold(check: Check, label: str) -> float:
    """Of the thresholds within two standard errors of the least cost, the nearest to Bayes'.

    On recordings a wrong detection costs as much as a miss. Mixed scenes hold far more events
    than a real place does, so there a false alarm costs more.
    """
    counts, false_alarm_cost = check.matching.sweep(_GRID, label), 1.0
    missed, wrong = counts.events - counts.matches, counts.detections - counts.matches
    if check.synthetic:
        false_alarm_cost = _SYNTHETIC_FALSE_ALARM_COST
        missed, wrong = counts.events - counts.events_found, counts.false_alarms
    costs = check.event_weight * missed + false_alarm_cost * wrong
    best = costs.argmin()
    # Only the mistakes that lie between two thresholds make their costs differ.
    between = np.abs([missed - missed[best], wrong - wrong[best]])
    standard_error = np.sqrt(np.square([check.event_weight, false_alarm_cost]) @ between)
    good = _GRID[costs <= costs[best] + _STANDARD_ERRORS * standard_error]
    return float(good[np.abs(good - false_alarm_cost / (1 + false_alarm_cost)).argmin()])


def check_note(check: Check, label: str, threshold: float) -> dict[str, Any]:
    """One class's entry in a model's `notes["checks"]`."""
    scores = [max(one.found_at, -1) for one in check.matching.events if one.label == label]
    rate = float(check.matching.sweep(threshold, label).false_alarms_per_hour)
    on = "scenes" if check.synthetic else "recordings"
    return clips_note(np.array(scores)) | {
        "on": on,
        "threshold": threshold,
        "false_alarms_per_hour": round(rate, 1) if scores else None,
    }


def clips_note(scores: Array) -> dict[str, Any]:
    """Quantiles of the true events' `scores`, which give the recall at any threshold."""
    count = min(len(scores), _NOTED_SCORES)
    kept = np.sort(scores)[((np.arange(count) + 0.5) * len(scores) / max(count, 1)).astype(int)]
    return {"on": "clips", "events": len(scores), "scores": kept.round(5).tolist()}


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
