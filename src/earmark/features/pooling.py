"""Summaries over frames and bands. Frames run along the first axis; weights sum to one."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from earmark.arrays import Array


@cache
def regions(bands: int, count: int) -> Array:
    """Overlapping triangles that average `bands` down to `count`, shaped (bands, count)."""
    positions = np.linspace(0, count - 1, bands)[:, None]
    return unit_sum(np.maximum(1 - np.abs(positions - np.arange(count)), 0)).astype(np.float32)


def unit_sum(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=0))


def mean_frame(frames: Array) -> Array:
    """Several times faster than `mean(axis=0)`, where frames are many and short."""
    return np.asarray(np.full(len(frames), 1 / len(frames), frames.dtype) @ frames)


def ahead(frames: Array, lag: int) -> Array:
    """Each frame's successor `lag` frames on; the last frame repeats."""
    return frames.take(np.arange(lag, len(frames) + lag), axis=0, mode="clip")


def smooth(frames: Array) -> Array:
    """A 1-2-1 average of neighbouring frames; the end frames repeat."""
    padded = np.concatenate([frames[:1], frames, frames[-1:]])
    pairs = padded[1:] + padded[:-1]
    smoothed: Array = pairs[1:] + pairs[:-1]
    smoothed *= 0.25
    return smoothed


def mean_and_spread(frames: Array, weights: Array) -> tuple[Array, Array]:
    mean = weights @ frames
    return mean, np.sqrt(weights @ (frames - mean) ** 2)


def quantiles(frames: Array, shares: Sequence[float]) -> Array:
    """Nearest-rank quantiles, several times faster than numpy's on small arrays."""
    return np.sort(frames, axis=0)[[int(share * (len(frames) - 1) + 0.5) for share in shares]]


def weighted_quantiles(values: Array, weights: Array, shares: Sequence[float]) -> Array:
    order = values.argsort(kind="stable")
    return np.asarray(values[order.take(weights[order].cumsum().searchsorted(shares), mode="clip")])
