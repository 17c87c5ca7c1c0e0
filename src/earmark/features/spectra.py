"""Short-time spectra, mel filters, the cosine transform and deltas."""

from functools import cache, reduce
from operator import iadd

import numpy as np
from numpy.lib.stride_tricks import as_strided
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.features.front_end import FrontEnd, mel_edges

_FRAMES_IN_CACHE = 256  # batches this small stay in the processor's cache between steps

LOG_FLOOR = 1e-5  # far below 16-bit noise at the standard level; only digital silence meets it


def at_least(signal: Signal, length: int) -> Signal:
    """Pad a signal shorter than `length` with zeros, equally at both ends."""
    missing = length - len(signal)
    return np.pad(signal, (missing // 2, missing - missing // 2)) if missing > 0 else signal


@cache
def hamming(length: int) -> Array:
    return np.hamming(length + 1)[:-1].astype(np.float32)


def magnitudes(signal: Signal, frame: int, hop: int) -> Array:
    """Hamming-windowed magnitude spectra, float32, shaped (frames, frame // 2 + 1)."""
    signal = at_least(signal, frame)
    count = 1 + (len(signal) - frame) // hop
    frames = as_strided(signal, (count, frame), (hop * signal.strides[0], signal.strides[0]))
    spectra = np.empty((count, frame // 2 + 1), np.float32)
    for start in range(0, count, _FRAMES_IN_CACHE):
        batch = slice(start, start + _FRAMES_IN_CACHE)
        np.abs(fft.rfft(frames[batch] * hamming(frame)), out=spectra[batch])
    return spectra


@cache
def mel_filters(frame: int, bands: int, low_hz: float, high_hz: float) -> Array:
    """Triangles of height 1, equally spaced on the HTK mel scale, shaped (bins, bands)."""
    edges = mel_edges(bands, low_hz, high_hz)
    hertz = np.fft.rfftfreq(frame, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mel_bank(front_end: FrontEnd) -> Array:
    return mel_filters(
        front_end.frame, front_end.mel_bands, front_end.mel_low_hz, front_end.high_hz
    )


@cache
def cosine_basis(bands: int, coefficients: int) -> Array:
    """Columns 1 to `coefficients` of the orthonormal DCT-II, shaped (bands, coefficients)."""
    angles = np.outer(np.arange(bands) + 0.5, np.arange(1, coefficients + 1)) * np.pi / bands
    return np.asarray(np.sqrt(2 / bands) * np.cos(angles), np.float32)


def deltas(frames: Array, reach: int) -> Array:
    """Regression slope over `reach` frames each way; the end frames repeat."""
    count = len(frames)
    padded = np.concatenate([*[frames[:1]] * reach, frames, *[frames[-1:]] * reach])
    scale = 2 * sum(lag * lag for lag in range(1, reach + 1))

    def term(lag: int) -> Array:
        rise: Array = padded[reach + lag :][:count] - padded[reach - lag :][:count]
        rise *= lag / scale
        return rise

    return reduce(iadd, map(term, range(1, reach + 1)))


def with_deltas(static: Array, front_end: FrontEnd) -> Array:
    """From (frames, ..., coefficients) to (frames, ..., 3 * coefficients)."""
    slope = deltas(static, front_end.delta_reach)
    return np.concatenate([static, slope, deltas(slope, front_end.delta_reach)], axis=-1)


def cepstra(compressed: Array, front_end: FrontEnd) -> Array:
    """From compressed band levels, on the last axis, to coefficients."""
    bands = compressed.shape[-1]
    flat = compressed.reshape(-1, bands) @ cosine_basis(bands, front_end.coefficients)
    return np.asarray(flat.reshape(*compressed.shape[:-1], -1))


def mfcc(spectra: Array, front_end: FrontEnd) -> Array:
    """Static MFCCs, from magnitude spectra (frames, bins)."""
    return cepstra(np.log(np.maximum(spectra @ mel_bank(front_end), LOG_FLOOR)), front_end)


def extract(signal: Signal, front_end: FrontEnd) -> Array:
    return magnitudes(signal, front_end.frame, front_end.hop)
