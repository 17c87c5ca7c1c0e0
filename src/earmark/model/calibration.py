"""Probabilities and thresholds from held-out scores."""

import numpy as np

from earmark.arrays import Array

DEFAULT_THRESHOLD = 0.5
_FALSE_ACCEPT_FRACTION = 0.01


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
    from scipy.optimize import minimize_scalar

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
