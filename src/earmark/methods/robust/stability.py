"""The directions in which clips differ from each other more than from their own copies."""

import numpy as np

from earmark.arrays import Array

_SHRINKAGE = 0.5  # of the mean variance between copies
_POWER = 0.4  # 0.5 would whiten fully, which trusts the training noises too far


def count_versions(targets: Array, groups: Array) -> int:
    """How many times the same run of labels and groups repeats: the clean clips and each copy."""
    count = len(targets)
    for clips in range(1, count // 2 + 1):
        if count % clips == 0 and all(
            np.array_equal(column[clips:], column[:-clips]) for column in (targets, groups)
        ):
            return count // clips
    return 1


def stable_directions(points: Array, versions: int, dimensions: int) -> Array:
    """Principal axes after damping what augmentation changes, shaped (features, dimensions).

    `points` are centred, and hold `versions` runs of the same clips.
    """
    width = points.shape[1]
    clip_means = points.reshape(versions, -1, width).mean(axis=0)
    total = np.asarray(points.T @ points, np.float64)
    damping = np.eye(width)
    if versions > 1:
        variances, axes = np.linalg.eigh(total - versions * (clip_means.T @ clip_means))
        variances = np.maximum(variances, 0) + 1e-6 * len(points)
        damping = axes * (variances / variances.mean() + _SHRINKAGE) ** -_POWER
    _, axes = np.linalg.eigh(damping.T @ total @ damping)
    return np.asarray(damping @ axes[:, -dimensions:], np.float32)
