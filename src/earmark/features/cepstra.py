"""Lei and Mak's front end: MFCCs beside GFCCs, on the active frames."""

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.front_end import FrontEnd
from earmark.features.spectra import magnitudes, mfcc, with_deltas
lazy from earmark.features.gammatone import gfcc  # unpacking needs no compiler

_BITS = 15
_LEAST_EXPONENT = -100  # keeps the scale within float32


def extract(signal: Signal, front_end: FrontEnd) -> Array:
    """The active frames only. Deltas are taken before any frame is dropped."""
    return _active_with_deltas(_static_and_activity(signal, front_end), front_end)


def pack(signal: Signal, front_end: FrontEnd) -> Array:
    """A sixth of the size of `extract`'s result: no deltas, and 16 bits a value."""
    return to_fixed_point(_static_and_activity(signal, front_end))


def unpack(packed: Array, front_end: FrontEnd) -> Array:
    return _active_with_deltas(from_fixed_point(packed), front_end)


def _static_and_activity(signal: Signal, front_end: FrontEnd) -> Array:
    """Shaped (frames, 25): the static coefficients, then 1 if the frame is active."""
    spectra = magnitudes(signal, front_end.frame, front_end.hop)
    return np.column_stack([_static(signal, spectra, front_end), active_frames(spectra, front_end)])


def _active_with_deltas(table: Array, front_end: FrontEnd) -> Array:
    features, active = _with_deltas(table[:, :-1], front_end), table[:, -1] > 0
    return features if active.all() else features[active]


def _static(signal: Signal, spectra: Array, front_end: FrontEnd) -> Array:
    return np.hstack([mfcc(spectra, front_end), gfcc(signal, front_end)])


def _with_deltas(static: Array, front_end: FrontEnd) -> Array:
    pairs = np.ascontiguousarray(static).reshape(len(static), 2, -1)
    return with_deltas(pairs, front_end).reshape(len(static), -1)


def active_frames(spectra: Array, front_end: FrontEnd) -> Array:
    """Which frames of `spectra` (frames, bins) hold the event.

    All of them, when the clip is too short or too steady to tell the event from its background.
    """
    count = len(spectra)
    everything = np.ones(count, bool)
    quiet_count = int(front_end.vad_noise_share * count)
    if quiet_count < 2:
        return everything
    peak_count = max(1, int(front_end.vad_peak_share * count))
    energies = np.einsum("ij,ij->i", spectra, spectra)
    order = np.argsort(energies, kind="stable")
    quiet, loud = order[:quiet_count], order[-peak_count:]
    if energies[loud].mean() <= energies[quiet].mean() * 10 ** (front_end.vad_steady_db / 10):
        return everything

    residue = spectra - spectra[quiet].mean(axis=0)
    np.maximum(residue, np.zeros(spectra.shape[1], np.float32), out=residue)  # a scalar is slower
    amplitude = _smooth(np.sqrt(np.einsum("ij,ij->i", residue, residue)), front_end)
    ranked = np.sort(amplitude)
    background = ranked[: max(1, int(front_end.vad_background_share * count))].mean()
    peaks, weight = ranked[-peak_count:], front_end.vad_background_weight
    threshold = weight * background + (1 - weight) * peaks[0]
    return np.asarray(amplitude >= min(threshold, front_end.vad_cap * peaks.mean()))


def _smooth(amplitude: Array, front_end: FrontEnd) -> Array:
    window = np.ones(min(front_end.vad_smoothing_frames, len(amplitude)))
    covered = np.convolve(np.ones(len(amplitude)), window, "same")
    return np.asarray(np.convolve(amplitude, window, "same") / covered)


def to_fixed_point(matrix: Array) -> Array:
    """From (rows, columns) to int16 (1 + rows, columns). The first row holds powers of two."""
    exponents = np.maximum(np.frexp(np.abs(matrix).max(axis=0))[1] - _BITS, _LEAST_EXPONENT)
    counts = np.minimum(np.rint(matrix * np.ldexp(np.float32(1), -exponents)), 2**_BITS - 1)
    return np.vstack([exponents, counts], dtype=np.int16, casting="unsafe")


def from_fixed_point(stored: Array) -> Array:
    return np.asarray(stored[1:] * np.ldexp(np.float32(1), stored[0]))
