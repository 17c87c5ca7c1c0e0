"""One vector a clip, describing what stands above the clip's own background."""

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.focus import focused
from earmark.features.foreground import BANDS, Foreground, find_foreground, mean_and_spread, regions
from earmark.features.front_end import FrontEnd
from earmark.features.harmonicity import harmonicity
from earmark.features.modulation import band_modulation, comodulation, envelope, roughness
from earmark.features.spectra import cosine_basis, deltas


def extract(signal: Signal, front_end: FrontEnd) -> Array:
    """The descriptor, shaped (1, dimensions). Of `front_end`, only `focus` has an effect."""
    return describe(focused(signal) if front_end.focus else signal)[None]


def describe(signal: Signal) -> Array:
    foreground = find_foreground(signal)
    levels = np.log(foreground.powers + 1e-5 * foreground.reference)
    excess_levels = np.log(
        foreground.excess + 3e-3 * (foreground.loudness @ foreground.excess).max()
    )
    parts = [
        *_timbre(foreground, levels),
        *band_modulation(foreground),
        *roughness(signal, foreground),
        *envelope(foreground),
        comodulation(levels),
        *harmonicity(foreground, excess_levels @ cosine_basis(BANDS, 14)),
    ]
    return np.concatenate(parts, axis=None, dtype=np.float32)


def _timbre(foreground: Foreground, levels: Array) -> list[Array]:
    """Cepstra of the salient frames, the excess's spectrum, and each region's dynamic range."""
    cepstra = levels @ cosine_basis(BANDS, 20)
    mean, spread = mean_and_spread(cepstra, foreground.salience)
    speed = np.sqrt(foreground.salience @ deltas(cepstra, 2) ** 2)
    spectra = np.array([foreground.loudness @ foreground.excess, foreground.excess.max(axis=0)])
    ranked = np.log(foreground.spread + 1e-5 * foreground.reference) @ regions(BANDS, 12)
    return [
        mean,
        np.log(spread + 0.05),
        np.log(speed + 0.01),
        (spectra / spectra.max(axis=1, keepdims=True)) ** 0.25 @ regions(BANDS, 24),
        np.log(np.diff(ranked, axis=0) + 0.1),
        np.sqrt(foreground.salience @ foreground.contrast @ regions(BANDS, 12)),
    ]
