"""Each class's threshold: from a finder's own check, or from a budget of false alarms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.detection.base import Check
from earmark.model.calibration import DEFAULT_THRESHOLD

_CHOICES = np.arange(10, 96) / 100
_SYNTHETIC_PRICE = 3.0  # of a false alarm, in misses
_STANDARD_ERRORS = 2
_NOTED_SCORES = 200


def chosen_threshold(check: Check, label: str) -> float:
    """The one with the least cost in mistakes; of those that chance cannot tell apart, the
    nearest to where calibrated probabilities would put it.

    On recordings a wrong detection costs as much as a miss. Mixed scenes hold far more events
    than a real place does, so there a false alarm costs more.
    """
    counts, price = check.matching.sweep(_CHOICES, label), 1.0
    missed, wrong = counts.events - counts.matches, counts.detections - counts.matches
    if check.synthetic:
        price = _SYNTHETIC_PRICE
        missed, wrong = counts.events - counts.events_found, counts.false_alarms
    costs = check.event_weight * missed + price * wrong
    best = costs.argmin()
    # Only the mistakes that lie between two thresholds make their costs differ.
    between = np.abs([missed - missed[best], wrong - wrong[best]])
    chance = np.sqrt(np.square([check.event_weight, price]) @ between)
    good = _CHOICES[costs <= costs[best] + _STANDARD_ERRORS * chance]
    return float(good[np.abs(good - price / (1 + price)).argmin()])


def check_note(check: Check, label: str, threshold: float) -> dict[str, Any]:
    """What a model remembers of a check."""
    scores = [max(one.found_at, -1) for one in check.matching.events if one.label == label]
    rate = float(check.matching.sweep(threshold, label).false_alarms_per_hour)
    on = "scenes" if check.synthetic else "recordings"
    return clips_note(np.array(scores)) | {
        "on": on,
        "threshold": threshold,
        "false_alarms_per_hour": round(rate, 1) if scores else None,
    }


def clips_note(scores: Array) -> dict[str, Any]:
    """Enough of the true events' `scores` to tell what any threshold would find."""
    count = min(len(scores), _NOTED_SCORES)
    kept = np.sort(scores)[((np.arange(count) + 0.5) * len(scores) / max(count, 1)).astype(int)]
    return {"on": "clips", "events": len(scores), "scores": kept.round(5).tolist()}


def share_found(note: Mapping[str, Any], threshold: float) -> float:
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
        share = min(len(ranked[label]), allowed // (len(ranked) - done))
        allowed -= share
        for cut in ranked[label][share : share + 1]:
            # Clear of rounding, which differs between machines.
            floors[label] = cut + 1e-4 * (1 - cut) + 1e-12
    return floors
