"""Fung and Mangasarian's linear proximal SVM, in a form that can keep learning.

With E = [A, -1] and labels y, the plane is [w; g] = (I / nu + E'E)^-1 E'y. Each side's E'E is
kept apart, so that the two sides can weigh equally however many clips each has.
"""

import numpy as np

from earmark.arrays import Array


def extend(vectors: Array) -> Array:
    """E, so that a plane gives the margins `E @ plane`."""
    return np.concatenate([vectors, -np.ones((*vectors.shape[:-1], 1))], axis=-1)


def moments(extended: Array, signs: Array) -> Array:
    """E'E of the positive and of the negative clips, shaped (..., 2, D, D).

    `extended` is (..., clips, D), and clips whose sign is 0 count for nothing. Moments add up
    over batches, which makes retraining exact.
    """
    sides = [(extended * (signs == sign)[..., None]).mT @ extended for sign in (1, -1)]
    return np.stack(sides, axis=-3)


def solve(sides: Array, nu: float) -> Array:
    """The plane for the `moments` of each side."""
    counts = sides[..., -1:, -1:]
    weighted = sides * counts.mean(axis=-3, keepdims=True) / counts
    # E's last column is -1, so the last column of E'E is minus the sum of the rows.
    correlation = weighted[..., 1, :, -1:] - weighted[..., 0, :, -1:]
    system = weighted.sum(axis=-3) + np.eye(sides.shape[-1]) / nu
    return np.asarray(np.linalg.solve(system, correlation)[..., 0])


def distances(extended: Array, planes: Array) -> Array:
    """Signed distance of each clip to the hyperplane, shaped (..., clips)."""
    lengths = np.maximum(np.linalg.norm(planes[..., :-1], axis=-1, keepdims=True), 1e-12)
    return np.asarray((extended @ planes[..., None])[..., 0] / lengths)


def held_out_distances(extended: Array, signs: Array, groups: Array, nu: float) -> Array:
    """Distances, positive when right, to planes that were trained without the clip's group."""
    everything = moments(extended, signs)
    folds = np.unique(groups, return_inverse=True)[1] % 20
    found = []
    for fold in np.unique(folds):
        held = folds == fold
        if len(set(signs[~held])) == 2:
            plane = solve(everything - moments(extended[held], signs[held]), nu)
            found.append(signs[held] * distances(extended[held], plane))
    return np.concatenate(found) if found else np.zeros(0)
