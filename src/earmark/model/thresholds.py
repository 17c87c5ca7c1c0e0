"""Thresholds from a budget of false alarms."""

from collections.abc import Sequence

from earmark.model.calibration import DEFAULT_THRESHOLD
from earmark.model.model import Model


def budgeted_thresholds(model: Model, scores: Sequence[float], allowed: int) -> dict[str, float]:
    """Thresholds that pass at most `allowed` of the false candidates with these `scores`.

    A recording too short to allow even one says nothing in favour of lowering a threshold.
    """
    ranked = sorted(scores, reverse=True)
    cut = ranked[allowed] if len(ranked) > allowed else 0.0
    cut += 1e-4 * (1 - cut) + 1e-12  # clear of rounding, which differs between machines
    return {
        label: max(cut, DEFAULT_THRESHOLD if allowed else model.threshold(label))
        for label in model.classes
    }
