"""Generated backgrounds, so that training needs no noise recordings."""

from functools import cache

import numpy as np
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import at_standard_level
from earmark.scenes.noise import Noise
from earmark.seeds import Random, generator

_LENGTH = 2**17  # about 8 s
_VARIANTS = 4
_HERTZ = np.fft.rfftfreq(_LENGTH, 1 / SAMPLE_RATE).astype(np.float32)
_SECONDS = np.arange(_LENGTH, dtype=np.float32) / SAMPLE_RATE


@cache
def textures() -> tuple[Noise, ...]:
    """One noise of each kind. A kind's name seeds it, so renaming one changes models."""
    return tuple(
        Noise([at_standard_level(kind(generator(kind.__name__, n))) for n in range(_VARIANTS)])
        for kind in (_steady, _swell, _machine, _clatter, _crowd)
    )


def _wander(rate_hz: float, rng: Random) -> Array:
    """A random curve of about unit spread that turns `rate_hz` times a second."""
    knots = rng.standard_normal(int(_SECONDS[-1] * rate_hz) + 2)
    return np.interp(_SECONDS * rate_hz, np.arange(len(knots)), knots).astype(np.float32)


def _filtered(source: Array, gains: Array) -> Array:
    return at_standard_level(fft.irfft(fft.rfft(source) * gains))


def _band(centre_hz: float, octaves: float) -> Array:
    return np.asarray(1 / (1 + (np.log2((_HERTZ + 1) / np.float32(centre_hz)) / octaves) ** 2))


def _white(rng: Random) -> Array:
    return rng.standard_normal(_LENGTH, np.float32)


def _steady(rng: Random) -> Array:
    return _filtered(_white(rng), (_HERTZ + 100) ** -rng.uniform(0.2, 1))


def _swell(rng: Random) -> Array:
    """Bands that rise and fall on their own, like wind or passing vehicles."""
    total = np.zeros(_LENGTH, np.float32)
    for centre_hz in (120, 400, 1000, 3000):
        level = np.exp(rng.uniform(0.2, 0.7) * _wander(rng.uniform(0.3, 3), rng))
        total += _filtered(_white(rng), _band(centre_hz, 0.7) ** 2) * level * centre_hz**-0.4
    return total


def _pulses(pitch_hz: Array) -> Array:
    cycles = np.floor(np.cumsum(pitch_hz, dtype=np.float64) / SAMPLE_RATE)
    return np.asarray(np.diff(cycles, prepend=0), np.float32)


def _machine(rng: Random) -> Array:
    """A hum and a whine over throbbing noise."""
    pitch_hz = rng.uniform(30, 200) * np.exp(0.02 * _wander(1, rng))
    hum = _filtered(_pulses(pitch_hz), _band(rng.uniform(150, 1000), 1))
    whine = 0.02 * np.sin(2 * np.pi * rng.uniform(400, 4000) * _SECONDS + 3 * _wander(2, rng))
    throb = 1 + rng.uniform(0.1, 0.5) * np.sin(2 * np.pi * rng.uniform(1, 12) * _SECONDS)
    return np.asarray(rng.uniform(0.3, 1) * hum + rng.random() * whine + throb * _steady(rng))


def _clatter(rng: Random) -> Array:
    """Knocks and clinks over steady noise."""
    total = _steady(rng)
    for _ in range(4):
        strikes = np.zeros(_LENGTH, np.float32)
        count = rng.integers(3, 16)
        strikes[rng.integers(_LENGTH, size=count)] = rng.lognormal(0, 0.6, count)
        ring = _white(rng) * np.exp(-np.minimum(_SECONDS / rng.uniform(0.01, 0.15), 30))
        body = _band(200 * 25 ** rng.random(), 0.03 * 40 ** rng.random())
        total += rng.uniform(0.3, 1) * _filtered(strikes, fft.rfft(ring) * body)
    return total


def _crowd(rng: Random) -> Array:
    """Voices that glide in pitch and move between vowels, in a room."""
    total = np.zeros(_LENGTH, np.float32)
    for _ in range(rng.integers(3, 7)):
        voice = _pulses(rng.uniform(100, 260) * np.exp(0.15 * _wander(5, rng)))
        for _ in range(2):
            formants = _band(rng.uniform(300, 800), 0.4) + 0.3 * _band(rng.uniform(900, 2500), 0.2)
            total += _filtered(voice, formants) * np.maximum(_wander(7, rng), 0)
    room = 0.03 * _white(rng) * np.exp(-np.minimum(_SECONDS / 0.08, 30))
    room[0] = 1
    return np.asarray(_filtered(total, fft.rfft(room)) + 0.2 * _steady(rng))
