"""Telling a dead or stuck microphone from padding, a noise gate and a quiet room."""

import numpy as np

from earmark.arrays import Array

DEAD_SECONDS = 120  # silence that is any shorter may be padding
STUCK_SECONDS = 10
_STEP = 2**-15  # of 16-bit audio
_STUCK_LEVEL = 0.02  # gates and padding rest nearer to zero
_CLICK_SECONDS = 0.2
_START_UP_SECONDS = 2  # many recorders begin with zeros
_LONGEST_BURST_SECONDS = 30


def is_flat(block: Array) -> bool:
    """Whether every channel is constant, or only flickers in the last of 16 bits."""
    probe = block[:: max(1, len(block) // 8), 0].tolist()
    if max(probe) - min(probe) > max(2 * _STEP, 1e-4 * abs(probe[0])):
        return False
    low, high = block.min(axis=0), block.max(axis=0)
    if (high - low <= np.maximum(1e-12, 1e-4 * np.abs(high))).all():
        return True
    return bool((high - low).max() <= 2 * _STEP and not (block % _STEP).any())


class Flatline:
    """Tracks where a recording is flat, and decides at its end where the microphone was dead.

    A working microphone always has a noise floor. A noise gate or 8-bit audio has none either,
    but there sounds come as bursts with flatness on both sides.
    """

    def __init__(self, eight_bit: bool) -> None:
        self._eight_bit = eight_bit
        self._long: list[tuple[float, float, bool]] = []  # start, end, stuck away from zero
        self._flat: tuple[float, float, bool] | None = None
        self._signal_seconds = 0.0  # since the last flat block
        self._bursts = self._long_sounds = 0
        self._any_flat = self._any_signal = False

    def add(self, block: Array, start: float, end: float) -> None:
        if not is_flat(block):
            self.interrupt()
            self._any_signal = True
            self._signal_seconds += end - start
            return
        self._end_signal()
        self._any_flat = self._any_signal or end > _START_UP_SECONDS
        stuck = bool(np.abs(block[0]).max() > _STUCK_LEVEL)
        self._flat = (self._flat[0] if self._flat else start, end, stuck)

    def interrupt(self) -> None:
        """End the current flat span."""
        if self._flat and self._flat[1] - self._flat[0] >= STUCK_SECONDS:
            self._long.append(self._flat)
        self._flat = None

    def suspect_since(self) -> float | None:
        """When the signal went flat, in seconds, if so far that looks like a failure."""
        if self._flat is None:
            return None
        start, end, stuck = self._flat
        return start if end - start >= STUCK_SECONDS and (stuck or not self._gated()) else None

    def dead(self) -> list[tuple[float, float]]:
        """The starts and ends of the dead spans, at the recording's end."""
        self._long_sounds += self._signal_seconds > _LONGEST_BURST_SECONDS
        flats = self._long + ([self._flat] if self._flat else [])
        return [
            (start, end)
            for start, end, stuck in flats
            if not self._any_signal
            or (stuck and end - start >= STUCK_SECONDS)
            or (end - start > DEAD_SECONDS and not self._gated())
        ]

    def _gated(self) -> bool:
        return self._bursts > self._long_sounds or (self._eight_bit and self._any_signal)

    def _end_signal(self) -> None:
        if self._signal_seconds > _LONGEST_BURST_SECONDS:
            self._long_sounds += 1
        elif self._signal_seconds > _CLICK_SECONDS and self._any_flat:
            self._bursts += 1
        self._signal_seconds = 0.0
