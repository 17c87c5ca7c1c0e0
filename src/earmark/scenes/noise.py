"""Additive noise at a stated signal-to-noise ratio."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from earmark.arrays import Signal
from earmark.audio.levels import active_power, power
from earmark.errors import EarmarkError
from earmark.seeds import Random

Side = Literal["train", "test"]
_SILENT = 1e-3  # of the recording's power
_MAX_DRAWS = 100


class Noise:
    """The segments of one kind of noise that excerpts may come from."""

    def __init__(self, segments: Sequence[Signal]) -> None:
        self.segments = list(segments)
        self._powers = [power(segment) for segment in self.segments]
        lengths = np.array([len(segment) for segment in self.segments])
        self._shares = np.cumsum(lengths) / lengths.sum()

    @classmethod
    def for_side(cls, recordings: Sequence[Signal], side: Side) -> Noise:
        """Training hears the first half of each recording and testing the second."""
        return cls([np.array_split(whole, 2)[side == "test"] for whole in recordings])

    def excerpt(self, length: int, rng: Random) -> Signal:
        """A random excerpt that is not silent; a segment that is too short repeats."""
        for _ in range(_MAX_DRAWS):
            index = int(np.searchsorted(self._shares, rng.random()))
            segment = self.segments[index]
            if length <= len(segment):
                start = rng.integers(len(segment) - length + 1)
                excerpt = segment[start : start + length]
            else:
                excerpt = np.resize(np.roll(segment, rng.integers(len(segment))), length)
            if power(excerpt) > _SILENT * self._powers[index]:
                return excerpt
        raise EarmarkError("a noise recording is mostly silent. Cut the silence out of it.")


def add_noise(signal: Signal, excerpt: Signal, snr_db: float) -> Signal:
    """Mix so that the signal's active frames stand `snr_db` above the excerpt."""
    gain = np.sqrt(active_power(signal) / power(excerpt) * 10 ** (-snr_db / 10))
    return signal + np.float32(gain) * excerpt


def measure_snr(signal: Signal, mixture: Signal) -> float:
    return float(10 * np.log10(active_power(signal) / max(power(mixture - signal), 1e-30)))


def spliced(parts: Sequence[Signal], fade: int) -> Signal:
    """Each part overlaps the one before by `fade` samples, at equal power."""
    rise = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32))
    joined, end = np.zeros(sum(len(part) - fade for part in parts) + fade, np.float32), 0
    for part in parts:
        if start := max(0, end - fade):
            joined[start:end] = joined[start:end] * rise[::-1] + part[:fade] * rise
        joined[end : start + len(part)] = part[end - start :]
        end = start + len(part)
    return joined
