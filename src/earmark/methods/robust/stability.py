"""The directions in which clips differ from each other more than from their own copies."""

import numpy as np

from earmark.arrays import Array

_SHRINKAGE = 0.5  # of the mean variance between copies
_POWER = 0.4  # 0.5 would whiten fully, which trusts the training noises too far


def stable_directions(points: Array, originals: Array, dimensions: int) -> Array:
    """Principal axes after damping what augmentation changes, shaped (features, dimensions).

    `points` are centred, and those that share one of `originals` are copies of one clip.
    """
    _, clips, counts = np.unique(originals, return_inverse=True, return_counts=True)
    total = np.asarray(points.T @ points, np.float64)
    damping = np.eye(points.shape[1])
    if len(counts) < len(points):
        sums = np.add.reduceat(points[clips.argsort(kind="stable")], np.cumsum(counts) - counts)
        variances, axes = np.linalg.eigh(total - sums.T @ (sums / counts[:, None]))
        variances = np.maximum(variances, 0) + 1e-6 * len(points)
        damping = axes * (variances / variances.mean() + _SHRINKAGE) ** -_POWER
    _, axes = np.linalg.eigh(damping.T @ total @ damping)
    return np.asarray(damping @ axes[:, -dimensions:], np.float32)
