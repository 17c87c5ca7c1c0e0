"""Mel band powers, their running floor, and the levels that the frame network hears."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.features.foreground import band_means

BANDS = 64
LEVELS = 3  # of each band
FRAME = 512
STEP = 2048  # samples; the floor moves once a step
MEMORY_STEPS = 48  # about six seconds
_HUM_BANDS = 7  # up to 280 Hz; these do not count towards the peak
_RANGE = 1e-6  # of the loudest band in memory; anything fainter counts as silence
_SILENT_POWER = 3e-8  # a band of a signal that moves by about one 16-bit step


# Hann's side lobes fall fast, which keeps loud hum out of the other bands.
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def network_bank() -> Array:
    """Shaped (bins, BANDS). A model stores it."""
    return band_means(FRAME, BANDS, 50.0, 7800.0)


class BandMeter:
    """Measures one stream, whole steps at a time. How many come at once changes no result."""

    def __init__(self, bank: Array, hop: int) -> None:
        self._bank, self._hop = bank, hop
        self._overlap: Signal | None = None
        self._means = np.zeros((0, BANDS), np.float32)

    def measure(self, samples: Signal) -> tuple[Array, Array, Array]:
        """Powers (steps, frames, BANDS), floors (steps, 1, BANDS) and peaks (steps, 1, 1).

        Frame `n` of the stream ends at sample `(n + 1) * hop`.
        """
        lead = FRAME - self._hop
        overlap = samples[lead:0:-1] if self._overlap is None else self._overlap
        joined = np.concatenate([overlap, samples])
        self._overlap = joined[-lead:]
        spectra = np.abs(fft.rfft(sliding_window_view(joined, FRAME)[:: self._hop] * _WINDOW))
        by_step = np.square(spectra, out=spectra).reshape(-1, STEP // self._hop, len(self._bank))
        powers = by_step @ self._bank

        means = powers.mean(axis=1)
        earlier = self._means if len(self._means) else means[[0] * (MEMORY_STEPS - 1)]
        means = np.concatenate([earlier, means])
        self._means = means[1 - MEMORY_STEPS :]
        floors = _over_memory(np.minimum, means)
        peaks = _over_memory(np.maximum, means[:, _HUM_BANDS:].max(axis=1))
        return powers, floors[:, None], peaks[:, None, None]


def _over_memory(extreme: np.ufunc, steps: Array) -> Array:
    """The extreme of each run of MEMORY_STEPS, from those of runs that double in length."""
    width = 1
    while shift := min(width, MEMORY_STEPS - width):
        steps, width = extreme(steps[shift:], steps[:-shift]), width + shift
    return steps


def levels(powers: Array, floors: Array, peaks: Array) -> Array:
    """Each band against its floor, against its frame and against the recent peak.

    The first ignores steady noise and the microphone. The second still shows a sound that has
    lasted long enough to become the floor. None depends on gain.
    """
    least = peaks * np.float32(_RANGE) + np.float32(_SILENT_POWER)
    logs = np.log(powers + least)
    found = np.empty((*logs.shape, LEVELS), np.float32)
    found[..., 0] = logs - (np.log(floors + least) + 2)
    found[..., 1] = logs - logs.mean(axis=-1, keepdims=True)
    found[..., 2] = logs - (np.log(peaks + 100 * _SILENT_POWER) - 7)
    found *= np.float32(1 / 3)
    return found


def centroid(signal: Array) -> float:
    """The geometric mean of a sound's frequencies in hertz, weighed by their power."""
    powers = np.abs(fft.rfft(signal[: 4 * SAMPLE_RATE].astype(np.float32), 4 * SAMPLE_RATE)) ** 2
    hertz = np.maximum(np.arange(len(powers)) / 4, 50)
    return float(np.exp(np.average(np.log(hertz), weights=powers + 1e-20)))
