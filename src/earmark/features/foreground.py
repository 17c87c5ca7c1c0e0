"""A clip's spectrogram, split into its steady background and what stands above it.

In its summaries, frames run along the first axis and weights sum to one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.spectra import at_least, magnitudes, mel_filters

FRAME = 512
HOP = 160
BANDS = 48
TINY = 1e-9  # far below 16-bit noise at the standard level; only digital silence meets it
_FEWEST_FRAMES = 4


@dataclass(frozen=True)
class Foreground:
    spectra: Array  # magnitudes, (frames, bins)
    powers: Array  # (frames, BANDS)
    excess: Array  # power above the background, (frames, BANDS)
    contrast: Array  # log of the power over the background's, (frames, BANDS)
    spread: Array  # each band's power at five quantiles, (5, BANDS)
    reference: float  # mean power of the strongest band; every floor is relative to it
    loudness: Array  # frame weights, by the amplitude of the excess
    salience: Array  # frame weights, by contrast, so that faint bands count as well


@cache
def band_means(frame: int, bands: int, low_hz: float, high_hz: float) -> Array:
    return unit_sum(mel_filters(frame, bands, low_hz, high_hz))


def find_foreground(signal: Signal) -> Foreground:
    spectra = magnitudes(at_least(signal, FRAME + (_FEWEST_FRAMES - 1) * HOP), FRAME, HOP)
    powers = spectra**2 @ band_means(FRAME, BANDS, 50.0, 7800.0) + TINY
    reference = float(mean_frame(powers).max())
    steadied = smooth(smooth(powers))
    ranked = quantiles(steadied, (0.2, 0.1, 0.5, 0.75, 0.9, 1.0))
    background = ranked[0]
    excess = np.maximum(powers - 2 * background, TINY)
    contrast = np.log(np.maximum(steadied / (background + 1e-4 * reference), 1))
    return Foreground(
        spectra=spectra,
        powers=powers,
        excess=excess,
        contrast=contrast,
        spread=ranked[1:],
        reference=reference,
        loudness=unit_sum(np.sqrt(excess.sum(axis=1))),
        salience=unit_sum(contrast.mean(axis=1) ** 2 + TINY),
    )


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
