"""Filtering a whole signal through its spectrum, in about two thirds of the time of one long FFT.

scipy vectorises across transforms but not within one, and plans each new length afresh. So the
signal is folded into a grid, whose columns and then rows are transformed: the four-step FFT.
"""

import math

import numpy as np
lazy from scipy import fft

from earmark.arrays import Array, Signal


class FoldedFFT:
    """A real FFT of at least `length` points, whose spectra are in an order of its own.

    Row `r` and column `c` of a spectrum hold bin `r + c * rows`. Rows past the middle would mirror
    the others, and are left out.
    """

    def __init__(self, length: int) -> None:
        self.size: int = fft.next_fast_len(length, real=True)
        self._rows = next(n for n in range(math.isqrt(self.size), 0, -1) if self.size % n == 0)
        angles = np.outer(
            np.arange(self._rows // 2 + 1, dtype=np.float32),
            np.arange(self.size // self._rows, dtype=np.float32),
        )
        angles *= -2 * np.pi / self.size
        self._twiddles = np.empty(angles.shape, np.complex64)
        self._twiddles.real, self._twiddles.imag = np.cos(angles), np.sin(angles)

    def forward(self, signal: Array) -> Array:
        padded = np.zeros(self.size, np.float32)
        padded[: len(signal)] = signal
        columns = fft.rfft(padded.reshape(self._rows, -1), axis=0)
        columns *= self._twiddles
        return np.asarray(fft.fft(columns, overwrite_x=True))

    def inverse(self, spectrum: Array) -> Signal:
        columns = fft.ifft(spectrum)
        columns *= self._twiddles.conj()
        return np.asarray(fft.irfft(columns, self._rows, axis=0)).ravel()

    def fold(self, gains: Array) -> Array:
        """From real gains for the bins of `rfft`, to the order of a spectrum."""
        mirrored = np.concatenate([gains, gains[(self.size - 1) // 2 : 0 : -1]], dtype=np.float32)
        return mirrored.reshape(-1, self._rows).T[: len(self._twiddles)]
