"""Read a noise's recordings, or a room's responses."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.levels import power
from earmark.audio.stream import read_whole
from earmark.errors import EarmarkError

MIN_NOISE_SECONDS = 0.5
MAX_RESPONSE_SECONDS = 30


def read_noise(files: Sequence[Path]) -> list[Signal]:
    return _by_content([_noise(file) for file in files])


def read_responses(files: Sequence[Path]) -> list[Signal]:
    return _by_content([_response(file) for file in files])


def _by_content(signals: list[Signal]) -> list[Signal]:
    """So that the order of files changes no draw."""
    return sorted(signals, key=lambda signal: hashlib.sha256(signal.data).digest())


def _noise(file: Path) -> Signal:
    signal = read_whole(file)
    if len(signal) < MIN_NOISE_SECONDS * SAMPLE_RATE:
        raise EarmarkError(f"{file}: a noise must last {MIN_NOISE_SECONDS} s. Record more of it.")
    middle = len(signal) // 2
    if min(power(signal[:middle]), power(signal[middle:])) < 1e-6 * power(signal):
        raise EarmarkError(f"{file}: half of this noise is silent. Cut the silence out of it.")
    return signal


def _response(file: Path) -> Signal:
    signal = read_whole(file)
    if len(signal) > MAX_RESPONSE_SECONDS * SAMPLE_RATE:
        raise EarmarkError(
            f"{file}: it is longer than the {MAX_RESPONSE_SECONDS} s limit for a room. "
            "Give the impulse response, not the sweep."
        )
    return signal
