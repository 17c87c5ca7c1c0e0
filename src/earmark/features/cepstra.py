"""Lei and Mak's front end: MFCCs beside GFCCs, on the active frames."""

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.mel import mfcc, with_deltas
from earmark.features.settings import FrontEnd
from earmark.features.stft import magnitudes
from earmark.features.vad import active_frames
from earmark.storage.fixed_point import from_fixed_point, to_fixed_point


def all_frames(signal: Signal, front_end: FrontEnd) -> Array:
    """Shaped (frames, 72): MFCCs with their deltas, then GFCCs with theirs."""
    spectra = magnitudes(signal, front_end.frame, front_end.hop)
    return _with_deltas(_static(signal, spectra, front_end), front_end)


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
    from earmark.features.gammatone import gfcc  # unpacking needs no compiler

    return np.hstack([mfcc(spectra, front_end), gfcc(signal, front_end)])


def _with_deltas(static: Array, front_end: FrontEnd) -> Array:
    pairs = np.ascontiguousarray(static).reshape(len(static), 2, -1)
    return with_deltas(pairs, front_end).reshape(len(static), -1)
