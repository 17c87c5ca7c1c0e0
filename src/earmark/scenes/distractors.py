"""Distractors: generated sounds of no class, as negatives for training a detector.

Each kind is drawn from a wide range, so few fall near any real class that sounds alike.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.parallel import process_map
from earmark.scenes.synthetic.sound import hiss, knocks, swell, unit, voice, wander
from earmark.seeds import Random, generator

_TABLE = 2048
_PLACE_LENGTH = 8 * SAMPLE_RATE
_HIGHEST_HZ = 0.48 * SAMPLE_RATE


@cache
def distractors(count: int) -> tuple[Array, ...]:
    """The same sounds on every call."""
    kinds = _animal, _animal, _bird, _signal, _music, _talk, _talk, _strikes, _gusts
    return _bank(kinds, count)


@cache
def surroundings(count: int) -> tuple[Array, ...]:
    """Longer sounds that fill a place: choruses of animals, and wind."""
    return _bank((_chorus, _chorus, _wind), count)


def _bank(kinds: Sequence[Callable[[Random], Array]], count: int) -> tuple[Array, ...]:
    def make(number: int) -> Array:
        kind = kinds[number % len(kinds)]  # its name seeds it, so renaming one changes models
        return at_standard_level(kind(generator(kind.__name__, number))).astype(np.float16)

    return tuple(process_map(make, count))


def outdoors(sound: Array, rng: Random) -> Signal:
    """As heard from far off, where the echoes outweigh it and the highs are lost."""
    rt60 = _length(0.4, 2.5, rng)
    response = rng.standard_normal(rt60 // 2, np.float32) * 10 ** (np.arange(rt60 // 2) * -3 / rt60)
    response[0] = np.linalg.norm(response) * _log_uniform(0.05, 1.5, rng)
    size = fft.next_fast_len(len(sound) + len(response), real=True)
    air = 1 / (1 + (fft.rfftfreq(size, 1 / SAMPLE_RATE) / _log_uniform(1500, 10_000, rng)) ** 3)
    spectrum = fft.rfft(sound.astype(np.float32), size) * fft.rfft(
        response.astype(np.float32), size
    )
    return at_standard_level(fft.irfft(spectrum * air.astype(np.float32), size))


def mains_hum(length: int, rng: Random) -> Signal:
    """50 or 60 Hz, from a pure tone to a buzz."""
    orders = np.arange(1, 30)
    strengths = orders ** -rng.uniform(0.8, 4) * rng.lognormal(0, 0.7, len(orders))
    pitch_hz = np.full(length, rng.choice([50, 60]))
    return at_standard_level(_oscillate(pitch_hz, strengths[: rng.integers(1, 30)], rng))


def rumble(length: int, rng: Random) -> Signal:
    """Noise with little above 50 to 200 Hz, like wind on a microphone or a nearby engine."""
    size = fft.next_fast_len(length, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    gains = 1 / (1 + (hertz / _log_uniform(40, 200, rng)) ** rng.uniform(1.5, 4)) * (hertz > 10)
    noise = fft.irfft(fft.rfft(rng.standard_normal(size, np.float32)) * gains, size)[:length]
    return at_standard_level(noise * np.exp(rng.uniform(0, 0.4) * wander(length, 2, rng)))


def _log_uniform(low: float, high: float, rng: Random) -> float:
    return float(low * (high / low) ** rng.random())


def _length(shortest: float, longest: float, rng: Random) -> int:
    return int(_log_uniform(shortest, longest, rng) * SAMPLE_RATE)


def _oscillate(pitch_hz: Array, strengths: Array, rng: Random) -> Array:
    """Harmonics of the given strengths, as far as they fit under the top of the band."""
    strengths = strengths[: max(1, int(_HIGHEST_HZ / pitch_hz.max()))]
    table = fft.irfft(np.r_[0, strengths * np.exp(6.3j * rng.random(len(strengths)))], _TABLE)
    phase = np.cumsum(np.minimum(pitch_hz, _HIGHEST_HZ)) * (_TABLE / SAMPLE_RATE)
    return np.asarray(unit(table)[phase.astype(int) % _TABLE], np.float32)


def _timbre(pitch_hz: float, rng: Random) -> Array:
    """Harmonics under a slope and up to three resonances; sometimes the odd ones alone."""
    orders = np.arange(1, 80)
    resonances = sum(
        1 / (1 + (np.log2(orders * pitch_hz / _log_uniform(300, 4500, rng)) / 0.25) ** 2)
        for _ in range(rng.integers(4))
    )
    strengths = orders ** -rng.uniform(0.2, 2.5) * (0.1 + resonances)
    return np.asarray(strengths * np.where((orders % 2 == 0) & (rng.random() < 0.2), 0.05, 1))


def _contour(length: int, octaves: float, rng: Random) -> Array:
    """A glide or an arch through a few random points, as a factor on the pitch."""
    points = rng.normal(0, octaves, rng.integers(2, 5))
    curve = np.polyfit(np.linspace(0, 1, len(points)), points, len(points) - 1)
    return np.asarray(2 ** np.polyval(curve, np.linspace(0, 1, length)))


def _gate(length: int) -> Array:
    ramp = np.arange(length) / 80
    return np.asarray(np.minimum(1, np.minimum(ramp, ramp[::-1])))


def _bout(sound: Array, rng: Random, unevenness: float) -> Array:
    """The sound again and again, for up to about three seconds."""
    period = len(sound) * _log_uniform(1.1, 4, rng)
    count = 1 + rng.integers(1 + min(20, int(3 * SAMPLE_RATE / period)))
    starts = ((np.arange(count) + unevenness * rng.random(count)) * period).astype(int)
    total = np.zeros(starts[-1] - starts[0] + len(sound), np.float32)
    for start in starts - starts[0]:
        total[start : start + len(sound)] += sound * np.exp(unevenness * rng.normal())
    return total


def _animal(rng: Random) -> Array:
    """Lows, howls, barks, croaks and squeaks."""
    length, pitch_hz = _length(0.06, 2.5, rng), _log_uniform(70, 2000, rng)
    melody = pitch_hz * _contour(length, rng.uniform(0.03, 0.4), rng)
    melody *= np.exp(
        _log_uniform(0.001, 0.04, rng) * wander(length, _log_uniform(5, 150, rng), rng)
    )
    sound = _oscillate(melody, _timbre(pitch_hz, rng), rng)
    sound = sound + _log_uniform(0.01, 0.6, rng) * hiss(
        length, [(2 * pitch_hz, pitch_hz)], rng, -0.5
    )
    if rng.random() < 0.35:
        beats = np.sin(np.arange(length) * (np.pi * _log_uniform(6, 90, rng) / SAMPLE_RATE))
        sound *= np.abs(beats) ** _log_uniform(1, 12, rng)
    return _bout(sound * swell(length, rng.uniform(0.03, 0.7)), rng, 0.3)


def _bird(rng: Random) -> Array:
    """Phrases of chirps, whistles and trills."""
    phrases, centre_hz = [], _log_uniform(900, 6000, rng)
    strengths = _log_uniform(0.01, 0.8, rng) ** np.arange(5)
    for _ in range(rng.integers(1, 4)):
        length = _length(0.025, 0.7, rng)
        warble = np.sin(np.arange(length) * (2 * np.pi * _log_uniform(8, 90, rng) / SAMPLE_RATE))
        melody = (
            centre_hz * _contour(length, 0.3, rng) * (1 + _log_uniform(0.002, 0.12, rng) * warble)
        )
        note = _oscillate(melody, strengths, rng) * swell(length, rng.uniform(0.1, 0.9))
        phrases.append(_bout(note, rng, 0.1)[: 2 * SAMPLE_RATE])
    return np.concatenate(phrases)


def _signal(rng: Random) -> Array:
    """Horns, beeps, squeals and sirens."""
    pitch_hz = _log_uniform(200, 3500, rng)
    strengths = _timbre(pitch_hz, rng)
    if rng.random() < 0.35:
        length = _length(1.5, 5, rng)
        sweep = np.sin(np.arange(length) * (2 * np.pi * _log_uniform(0.15, 6, rng) / SAMPLE_RATE))
        sweep = np.tanh(sweep * _log_uniform(0.5, 30, rng))
        melody = min(pitch_hz, 1400) * 2 ** (rng.uniform(0.1, 0.6) * sweep)
        return np.asarray(_oscillate(melody, strengths, rng) * _gate(length))
    length = _length(0.08, 2.5, rng)
    drift = np.exp(_log_uniform(1e-4, 0.01, rng) * wander(length, 8, rng))
    chord = (1, rng.uniform(1.15, 1.35), 1.5)[: rng.integers(1, 4)]
    sound = sum(_oscillate(pitch_hz * ratio * drift, strengths, rng) for ratio in chord)
    return _bout(sound * _gate(length), rng, 0)


def _music(rng: Random) -> Array:
    """Notes that are plucked, struck or held, one or several at a time."""
    key_hz, beat, decay = (
        _log_uniform(100, 900, rng),
        _length(0.12, 0.7, rng),
        _log_uniform(0.1, 6, rng),
    )
    strengths, vibrato = _timbre(key_hz, rng), rng.choice([0, 0.01])
    total = np.zeros(4 * SAMPLE_RATE, np.float32)
    for _ in range(rng.integers(1, 4)):
        start = 0
        while (length := beat * int(rng.integers(1, 4))) + start <= len(total):
            seconds = np.arange(length, dtype=np.float32) / SAMPLE_RATE
            melody = key_hz * 2 ** (rng.integers(19) / 12) * (1 + vibrato * np.sin(36 * seconds))
            note = _oscillate(melody, strengths, rng) * np.exp(-seconds / decay) * _gate(length)
            total[start : start + length] += note
            start += length
    return total


def _talk(rng: Random) -> Array:
    """Syllables, whose bursts and hisses are what a detector of short sounds mistakes in speech."""
    pitch_hz, tract, parts = _log_uniform(85, 320, rng), rng.uniform(0.85, 1.25), []

    def consonant() -> Array:
        length, centre_hz = _length(0.015, 0.16, rng), _log_uniform(700, 6500, rng)
        noise = hiss(length, [(centre_hz, centre_hz * rng.uniform(0.15, 0.8))], rng)
        return np.asarray(
            noise * swell(length, rng.uniform(0.03, 0.7)) * _log_uniform(0.08, 1, rng)
        )

    def vowel() -> Array:
        length = _length(0.06, 0.4, rng)
        melody = pitch_hz * _contour(length, 0.15, rng) * np.exp(0.01 * wander(length, 60, rng))
        sound = voice(melody, tract, _log_uniform(0.02, 0.5, rng), rng)
        return np.asarray(sound * swell(length, rng.uniform(0.05, 0.6)) * rng.uniform(0.4, 1))

    def pause() -> Array:
        return np.zeros(_length(0.03, 0.4, rng))

    for _ in range(int(_log_uniform(1, 14, rng))):
        for part, chance in (consonant, 0.75), (vowel, 1), (consonant, 0.3), (pause, 0.4):
            if rng.random() < chance:
                parts.append(part())
    return np.concatenate(parts)


def _strikes(rng: Random) -> Array:
    """Clicks, steps, bangs and bells."""
    decay = _log_uniform(0.003, 0.4, rng)
    length = int((0.05 + 5 * decay) * SAMPLE_RATE)
    sharpness = _log_uniform(0.002, 1, rng)
    centres = [_log_uniform(80, 6000, rng) for _ in range(rng.integers(1, 7))]
    body = [(centre, centre * sharpness) for centre in centres]
    return _bout(knocks(length, np.zeros(1), decay, body, rng), rng, rng.random())


def _gusts(rng: Random) -> Array:
    """Whooshes, rustles and whistling wind: a band of noise that moves."""
    length, centre_hz = _length(0.15, 4, rng), _log_uniform(150, 5000, rng)
    carrier = _oscillate(centre_hz * _contour(length, 0.3, rng), _timbre(centre_hz, rng)[:2], rng)
    sound = carrier * wander(length, centre_hz * _log_uniform(0.02, 3, rng), rng)
    crackle = np.exp(rng.uniform(0, 1.2) * wander(length, _log_uniform(3, 200, rng), rng))
    return np.asarray(sound * crackle * swell(length, rng.uniform(0.05, 0.9)))


def _chorus(rng: Random) -> Array:
    total = np.zeros(_PLACE_LENGTH, np.float32)
    for _ in range(rng.integers(1, 6)):
        call = at_standard_level((_bird if rng.random() < 0.6 else _animal)(rng))
        for _ in range(rng.integers(1, 6)):
            step = np.exp(rng.normal(0, 0.06))
            again = np.interp(np.arange(0, len(call), step), np.arange(len(call)), call)
            start = rng.integers(len(total))
            total[start : start + len(again)] += again[: len(total) - start] * rng.lognormal(0, 0.7)
    return outdoors(total, rng)[:_PLACE_LENGTH]


def _wind(rng: Random) -> Array:
    """Resonances that rise in pitch as the gusts grow."""
    seconds = np.arange(_PLACE_LENGTH) / SAMPLE_RATE
    gust = (
        sum(np.sin(seconds * _log_uniform(0.4, 4, rng) + 6.3 * rng.random()) for _ in range(3)) / 2
    )
    total = hiss(_PLACE_LENGTH, [(400, 1000)], rng, -0.5) * _log_uniform(0.05, 1, rng)
    for _ in range(rng.integers(1, 5)):
        centre_hz = _log_uniform(250, 2500, rng)
        melody = centre_hz * np.exp(_log_uniform(0.01, 0.25, rng) * gust)
        breadth = wander(_PLACE_LENGTH, centre_hz * _log_uniform(0.02, 0.6, rng), rng)
        total += _oscillate(melody, np.ones(1), rng) * breadth * rng.lognormal(0, 0.7)
    return np.asarray(total * np.exp(rng.uniform(0.2, 1) * gust))
