"""How a sound's level moves, from roughness to rhythm."""

import numpy as np
lazy from scipy import fft

from earmark.arrays import Array, Signal
from earmark.features.foreground import (
    BANDS,
    FRAME,
    HOP,
    TINY,
    Foreground,
    mean_frame,
    quantiles,
    regions,
    smooth,
    unit_sum,
    weighted_quantiles,
)
from earmark.features.spectra import magnitudes, mel_filters

_REGIONS = 6
_REGION_PAIRS = np.triu_indices(_REGIONS, 1)
_OCTAVES = 6  # steps of 10 ms to 320 ms
_SHORT_FRAME, _SHORT_HOP = 128, 48
_LONGEST_PERIOD = 160  # frames
_AROUND_PEAK = np.array([-48, -24, -12, -6, -3, 3, 6, 12, 24, 48])  # frames


def band_modulation(foreground: Foreground) -> list[Array]:
    """By region and rate: how far levels move, how much together, and how abruptly."""
    # The log shows faint detail, and the root of the excess is what survives noise.
    logs = np.log(foreground.powers + 1e-4 * foreground.reference)
    roots = np.sqrt(np.sqrt(foreground.excess / foreground.excess.max()))
    table = np.column_stack([logs, roots, foreground.loudness + 1 / len(logs)])
    pooling = regions(BANDS, _REGIONS)
    moments = []
    for _ in range(_OCTAVES):
        if len(table) < 3:
            table = np.concatenate([table[:1], table, table[-1:]])
        weights = unit_sum(table[1:, -1] + table[:-1, -1])
        steps = table[1:, :-1] - table[:-1, :-1]
        joint = (steps.reshape(-1, BANDS) @ pooling).reshape(len(steps), -1)
        apart = ((weights @ steps**2).reshape(-1, BANDS) @ pooling).ravel()
        squares = joint**2
        moments.append(
            [apart, weights @ squares, weights @ (squares * joint), weights @ np.abs(joint)]
        )
        table = smooth(table)[::2]
    apart, together, cubes, sizes = np.array(moments).swapaxes(0, 1)
    apart, together = apart + 1e-5, together + 1e-5
    skew = np.arcsinh(cubes / together**1.5)
    sparseness = np.log(together / (sizes**2 + 1e-5))
    return [np.log(apart), np.log(together / apart), skew[::2], sparseness[::2]]


def roughness(signal: Signal, foreground: Foreground) -> list[Array]:
    """Spread, skew and kurtosis of the fluctuations above about 20 Hz, by region."""
    spectra = magnitudes(signal, _SHORT_FRAME, _SHORT_HOP)
    powers = spectra**2 @ mel_filters(_SHORT_FRAME, _REGIONS, 100.0, 7800.0)
    levels = np.log(powers + (1e-4 * mean_frame(powers).max() + TINY))
    centres = np.arange(len(levels)) * _SHORT_HOP + (_SHORT_FRAME - FRAME + HOP) // 2
    weights = foreground.loudness.take(centres // HOP, mode="clip")
    parts = []
    for _ in range(3):
        slower = smooth(levels)
        ripple, weights = levels - slower, unit_sum(weights)
        squares = ripple**2
        variance = weights @ squares + 1e-5
        skew = weights @ (squares * ripple) / variance**1.5
        parts += [np.log(variance), skew, np.log1p(weights @ squares**2 / variance**2)]
        levels, weights = slower[::2], weights[::2]
    return parts


def envelope(foreground: Foreground) -> list[Array]:
    """How the overall level is distributed, how it repeats, and its shape around the peak."""
    parts = []
    amplitude = np.sqrt(foreground.powers.sum(axis=1))
    for level in (foreground.loudness, amplitude, np.sqrt(foreground.salience)):
        level = level / level.max()
        parts.append(np.sqrt(quantiles(level, (0.1, 0.3, 0.5, 0.7, 0.9))))
        parts.append(weighted_quantiles(level, foreground.loudness, (0.2, 0.5, 0.8)))
    level = smooth(foreground.loudness)
    level /= level.max()
    around = np.sqrt(level.take(level.argmax() + _AROUND_PEAK, mode="clip"))
    return [*parts, around, *_rhythm(level)]


def _rhythm(level: Array) -> list[Array]:
    size = fft.next_fast_len(len(level) + _LONGEST_PERIOD, real=True)
    correlation = fft.irfft(np.abs(fft.rfft(level - level.mean(), size)) ** 2, size)
    correlation = correlation[:_LONGEST_PERIOD] / (correlation[0] + 1e-6)
    rebound = correlation - np.minimum.accumulate(correlation)
    return [correlation[[2, 4, 8, 16, 32, 64]], np.maximum.reduceat(rebound, [5, 12, 25, 50, 100])]


def comodulation(levels: Array) -> Array:
    """The correlation over time of each pair of regions."""
    pooled = levels @ regions(BANDS, _REGIONS)
    pooled -= mean_frame(pooled)
    scatter = pooled.T @ pooled
    norms = np.sqrt(scatter.diagonal() + 1e-4)
    return np.asarray((scatter / norms / norms[:, None])[_REGION_PAIRS])
