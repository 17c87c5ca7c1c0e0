"""The two loops over an event's frames. In numpy they took longer than the projection itself."""

import numpy as np

from earmark.arrays import Array
from earmark.features.jit import compiled


@compiled
def normalise(frames: Array, centre: Array, norm: float) -> None:
    """In place: take `centre` from each frame, then divide by its p-norm unless `norm` is 0."""
    for frame in frames:
        squares = np.float32(0)
        for at in range(len(frame)):
            frame[at] -= centre[at]
            squares += frame[at] * frame[at]
        if norm:
            length = np.sqrt(squares) if norm == 2 else (np.abs(frame) ** norm).sum() ** (1 / norm)
            gain = np.float32(1 / max(length, 1e-12))
            for at in range(len(frame)):
                frame[at] *= gain


@compiled
def means_and_deviations(frames: Array, memberships: Array) -> Array:
    """From (frames, D) to (partitions, 2 D), given the partitions that each frame is in."""
    width = frames.shape[1]
    counts = np.bincount(memberships.ravel())
    moments = np.zeros((len(counts), 2 * width), np.float32)
    powers = np.empty(2 * width, np.float32)
    values, squares = powers[:width], powers[width:]
    for time in range(len(frames)):
        for at in range(width):
            values[at], squares[at] = frames[time, at], frames[time, at] ** 2
        for partition in memberships[time]:
            sums = moments[partition]
            for at in range(2 * width):
                sums[at] += powers[at]
    for partition, count in enumerate(counts):
        means, deviations = moments[partition, :width], moments[partition, width:]
        for at in range(width):
            means[at] /= count
            deviations[at] = np.sqrt(max(deviations[at] / count - means[at] ** 2, 0))
    return moments
