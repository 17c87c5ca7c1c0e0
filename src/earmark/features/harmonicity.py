"""A spectrum's fine structure: how sharp its partials are, how they move, and their pitch."""

from functools import cache

import numpy as np
lazy from scipy import fft

from earmark.arrays import Array
from earmark.features.foreground import (
    BANDS,
    FRAME,
    TINY,
    Foreground,
    ahead,
    band_means,
    mean_and_spread,
    mean_frame,
    quantiles,
    regions,
    smooth,
    unit_sum,
    weighted_quantiles,
)

_BINS = FRAME // 2 + 1
_REGIONS = 6
_KNOTS = 27  # of the spectral outline, about 300 Hz apart
_STRIDE = 2  # partials move slowly enough for every other frame to do
_PERIOD_EDGES = np.array([6, 9, 12, 16, 21, 28, 37, 49, 65, 86, 114, 150, 200])  # samples
_PERIOD_OCTAVES = np.linspace(3, 7.6, 10, dtype=np.float32)
_SAME_PITCH = 0.12  # octaves


@cache
def _between_knots() -> Array:
    """Linear interpolation from the knots back to the bins, shaped (knots, bins)."""
    distances = np.linspace(0, _KNOTS - 1, _BINS) - np.arange(_KNOTS)[:, None]
    return np.asarray(np.maximum(1 - np.abs(distances), 0), np.float32)


def _outline(spectra: Array) -> Array:
    return np.asarray(spectra @ regions(_BINS, _KNOTS) @ _between_knots())


def harmonicity(foreground: Foreground, cepstra: Array) -> list[Array]:
    """Statistics of the partials and the pitch, and the mean of `cepstra` where it is voiced."""
    spectra = np.ascontiguousarray(foreground.spectra[::_STRIDE])
    weights = unit_sum(foreground.loudness[::_STRIDE])
    outline = _outline(spectra) + 1e-3 * foreground.reference**0.5
    detail = spectra / outline
    detail -= _outline(detail)
    background = _outline(quantiles(spectra[:: max(1, len(spectra) // 40)], (0.3,)))
    excess = np.maximum(spectra - 1.5 * background, 0.05 * spectra)

    # The first follows the strongest partials, and the second gives weak ones a say.
    strong = _autocorrelation(excess * np.sqrt(excess))
    strong *= _from_first(strong < 0)
    whitened = _autocorrelation(detail * np.sqrt(np.maximum(outline - background, 0.1 * outline)))
    strong_pitch, _ = _pitch(strong, weights)
    whitened_pitch, voiced = _pitch(whitened, weights)

    by_region = unit_sum(np.sqrt(foreground.excess[::_STRIDE] @ regions(BANDS, _REGIONS)))
    partials = _partials(detail, (by_region + weights[:, None]) / 2)
    return [*partials, *strong_pitch, *whitened_pitch, voiced @ cepstra[::_STRIDE]]


def _partials(detail: Array, weights: Array) -> list[Array]:
    """By region: sharpness, persistence over 20 to 100 ms and over the clip, and glide."""
    pooling = band_means(FRAME, _REGIONS, 50.0, 7000.0)
    energy = detail**2 @ pooling + 1e-4
    sharpness = np.log(energy)
    tracks = [sharpness]
    for lag in (1, 2, 5):
        tracks.append(detail * ahead(detail, lag) @ pooling / np.sqrt(energy * ahead(energy, lag)))
    following = ahead(detail, 1)
    both = detail + following
    shift = (following - detail)[:, 1:-1] * (both[:, 2:] - both[:, :-2])
    glide = shift @ pooling[1:-1] / (energy + ahead(energy, 1))
    return [
        (np.array([*tracks, glide]) * weights).sum(axis=1),
        np.sqrt((glide**2 * weights).sum(axis=0)),
        quantiles(sharpness, (0.5, 0.95)),
        np.log(mean_frame(detail) ** 2 @ pooling + 1e-3),
    ]


def _autocorrelation(spectra: Array) -> Array:
    scaled = spectra / (2 * np.abs(spectra).sum(axis=1, keepdims=True) + TINY)
    return np.asarray(fft.dct(scaled, type=1, axis=1))


def _from_first(marks: Array) -> Array:
    """True in each row from its first mark on: a faster `logical_or.accumulate`."""
    firsts = np.where(marks.any(axis=1), marks.argmax(axis=1), _BINS).astype(np.int16)
    return np.asarray(np.arange(_BINS, dtype=np.int16) >= firsts[:, None])


def _pitch(correlation: Array, weights: Array) -> tuple[list[Array], Array]:
    """Statistics of periodicity and pitch, and frame weights that favour voiced frames."""
    peaks = np.maximum.reduceat(correlation, _PERIOD_EDGES, axis=1)
    voicing = peaks.max(axis=1)
    voiced = unit_sum(weights * voicing**2 + 1e-12)
    shortest = _PERIOD_EDGES[0]
    octaves = np.log2(correlation[:, shortest:].argmax(axis=1) + shortest, dtype=np.float32)
    step, stride = np.abs(ahead(octaves, 1) - octaves), np.abs(ahead(octaves, 3) - octaves)
    held = step < _SAME_PITCH
    steadiness = np.array([held, stride < _SAME_PITCH, stride < 0.03, np.minimum(step, 0.2)])
    nearness = np.maximum(1 - 2 * np.abs(octaves[:, None] - _PERIOD_OCTAVES), 0)
    return [
        *mean_and_spread(peaks, weights),
        weighted_quantiles(voicing, weights, (0.1, 0.5, 0.9)),
        weighted_quantiles(octaves, voiced, (0.1, 0.3, 0.5, 0.7, 0.9)),
        steadiness @ voiced,
        np.array([weights @ held, smooth(voicing).max()]),
        np.sqrt(voiced * held @ nearness),
    ], voiced
