"""A clip's spectrogram, split into its steady background and what stands above it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.mel import mel_filters
from earmark.features.pooling import mean_frame, quantiles, smooth, unit_sum
from earmark.features.stft import at_least, magnitudes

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
