"""Generated noises, for studies that have no recordings of their own."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.scenes.synthetic.sound import hiss, knocks, speech, times, unit, wander
from earmark.seeds import Random, generator

_SECONDS = 40
_LENGTH = _SECONDS * SAMPLE_RATE


def _babble(rng: Random) -> Array:
    talkers = (
        speech(_SECONDS, rng.uniform(95, 260), rng.uniform(0.9, 1.2), rng) for _ in range(10)
    )
    return unit(np.sum(list(talkers), axis=0)) + 0.1 * hiss(_LENGTH, [(500, 3000)], rng, -0.5)


def _washing_machine(rng: Random) -> Array:
    clock = times(_SECONDS)
    motor = sum(np.sin(2 * np.pi * 98 * order * clock + order) / order for order in range(1, 9))
    slosh = hiss(_LENGTH, [(700, 500), (2500, 1500)], rng) * (1 + 0.6 * np.sin(5 * clock))
    return np.asarray(0.5 * motor + hiss(_LENGTH, [(120, 120)], rng) + 0.5 * slosh)


def _metro(rng: Random) -> Array:
    whine = np.sin(2 * np.pi * np.cumsum(900 + 200 * wander(_LENGTH, 0.2, rng)) / SAMPLE_RATE)
    rails = knocks(_LENGTH, np.arange(0, _LENGTH, 9000), 0.04, [(400, 300)], rng)
    rumble = hiss(_LENGTH, [(150, 400)], rng, -0.3) * np.exp(0.3 * wander(_LENGTH, 0.3, rng))
    return np.asarray(rumble + 0.15 * whine + 0.3 * rails)


def _traffic(rng: Random) -> Array:
    tyres = hiss(_LENGTH, [(1000, 600)], rng) * np.exp(0.5 * wander(_LENGTH, 0.4, rng))
    return np.asarray(hiss(_LENGTH, [(90, 100)], rng) + 0.7 * tyres)


def _factory(rng: Random) -> Array:
    strikes = knocks(_LENGTH, rng.integers(_LENGTH, size=90), 0.05, [(1900, 90), (3300, 150)], rng)
    return np.asarray(hiss(_LENGTH, [(250, 900)], rng, -0.2) + 0.5 * strikes)


def _mains_hum(rng: Random) -> Array:
    """A ground loop: 50 Hz and its harmonics, which fall by 12 dB an octave."""
    turns = 2 * np.pi * 50 * times(_SECONDS)
    hum = sum(np.sin(order * turns + rng.uniform(0, 7)) / order**2 for order in range(1, 13))
    return np.asarray(hum + 1e-3 * rng.standard_normal(_LENGTH))


def _rumble(rng: Random) -> Array:
    """Wind on a microphone, or a lorry outside: gusts that lie almost wholly below 100 Hz."""
    hertz = np.fft.rfftfreq(_LENGTH, 1 / SAMPLE_RATE)
    low = np.fft.irfft(np.fft.rfft(rng.standard_normal(_LENGTH)) / (1 + (hertz / 60) ** 3))
    gusts = unit(low) * np.exp(0.4 * wander(_LENGTH, 0.5, rng))
    return np.asarray(gusts + 1e-3 * rng.standard_normal(_LENGTH))


NOISES: dict[str, Callable[[Random], Array]] = {
    "babble": _babble,
    "factory": _factory,
    "mains_hum": _mains_hum,
    "metro": _metro,
    "rumble": _rumble,
    "traffic": _traffic,
    "washing_machine": _washing_machine,
}


def generate_noise(kind: str, seed: int) -> Signal:
    return at_standard_level(NOISES[kind](generator(seed, "noise", kind)))
