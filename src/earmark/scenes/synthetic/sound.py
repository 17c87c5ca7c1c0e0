"""A few building blocks for plausible sounds."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.seeds import Random

type Resonance = tuple[float, float]  # centre and width, in hertz


def times(seconds: float) -> Array:
    return np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def unit(signal: Array) -> Array:
    return np.asarray(signal / (signal.std() or 1.0))


def wander(length: int, rate_hz: float, rng: Random) -> Array:
    """A random curve of about unit size that changes `rate_hz` times a second."""
    knots = rng.standard_normal(int(length / SAMPLE_RATE * rate_hz) + 2)
    return np.asarray(
        np.interp(np.arange(length) * rate_hz / SAMPLE_RATE, range(len(knots)), knots)
    )


def shaped(signal: Array, resonances: Sequence[Resonance], tilt: float = 0.0) -> Array:
    """Filter by a sum of resonances and a slope of `tilt` times 6 dB an octave."""
    size = 1 << (len(signal) - 1).bit_length() if len(signal) % SAMPLE_RATE else len(signal)
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    peaks = sum(1 / (1 + ((hertz - centre) / width) ** 2) for centre, width in resonances)
    gain = (0.02 + peaks) * (1 + hertz / 200) ** tilt
    return unit(np.fft.irfft(np.fft.rfft(signal, size) * gain, size)[: len(signal)])


def hiss(length: int, resonances: Sequence[Resonance], rng: Random, tilt: float = 0.0) -> Array:
    return shaped(rng.standard_normal(length), resonances, tilt)


def voice(pitch_hz: Array, tract: float, breath: float, rng: Random, tilt: float = -0.8) -> Array:
    """A vowel: every harmonic of `pitch_hz`, and breath, through formants scaled by `tract`."""
    half_phase = np.pi * np.cumsum(pitch_hz) / SAMPLE_RATE
    harmonics = int(0.45 * SAMPLE_RATE / pitch_hz.max())
    pulses = np.sin((2 * harmonics + 1) * half_phase) / (np.sin(half_phase) + 1e-9) - 1
    formants = tract * rng.uniform([350, 1000, 2400], [850, 2000, 3200])
    source = unit(pulses) + breath * rng.standard_normal(len(pitch_hz))
    return shaped(source, [(centre, 60 + centre / 15) for centre in formants], tilt)


def swell(length: int, peak: float = 0.3) -> Array:
    """An envelope that rises until the fraction `peak` of its length, then falls."""
    return np.asarray(np.interp(np.linspace(0, 1, length), [0, peak, 1], [0, 1, 0]) ** 0.6)


def speech(seconds: float, pitch_hz: float, tract: float, rng: Random) -> Array:
    """Syllables of vowels and fricatives, with pauses."""
    pieces: list[Array] = []
    missing = len(times(seconds))
    while missing > 0:
        length = len(times(rng.uniform(0.1, 0.28)))
        if rng.random() < 0.2:
            sound = 0.25 * hiss(length, [(rng.uniform(3000, 6000), 1200)], rng)
        else:
            melody = pitch_hz * np.exp(rng.normal(0, 0.1) + 0.04 * wander(length, 8, rng))
            sound = voice(melody, tract, 0.15, rng)
        pause = np.zeros(len(times(rng.exponential(0.04))))
        pieces += [sound * swell(length) * rng.uniform(0.4, 1), pause]
        missing -= length + len(pause)
    return np.concatenate(pieces)[: len(times(seconds))]


def knocks(
    length: int,
    starts: Array,
    decay_seconds: float,
    body: Sequence[Resonance],
    rng: Random,
) -> Array:
    """Bursts that begin at the samples `starts` and die away."""
    envelope = np.zeros(length)
    tail = np.exp(-times(6 * decay_seconds) / decay_seconds)
    for start in starts.astype(int):
        envelope[start : start + len(tail)] += rng.uniform(0.3, 1) * tail[: length - start]
    return unit(hiss(length, body, rng) * envelope)
