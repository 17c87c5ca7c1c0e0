"""Altered copies of a clip for training: other voices, cuts, rooms, noises and microphones."""

from collections.abc import Sequence

import numpy as np
lazy import soxr
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.scenes.noise import Noise, add_noise
from earmark.scenes.rooms import reverberate
from earmark.scenes.textures import textures
from earmark.seeds import Random

_SNR_DB = (-5.0, 22.0)
_SPEED_RANGE = 0.1  # natural log of the factor, either way
_NOISE_SPEED_RANGE = 0.25
_LONGEST_MARGIN = int(0.4 * SAMPLE_RATE)
_SHORTEST_TO_CROP = SAMPLE_RATE // 4
_SHORTEST_TO_RESAMPLE = 64
_CURVE_HZ = np.geomspace(30, SAMPLE_RATE / 2, 64)  # where a filter's gains are given
_CURVE_OCTAVES = np.log2(_CURVE_HZ / 1000)
_BUMP_OCTAVES = np.linspace(_CURVE_OCTAVES[0], _CURVE_OCTAVES[-1], 9)


def augment(signal: Signal, noises: Sequence[Noise], rng: Random) -> tuple[Signal, float]:
    """One random copy at the standard level, and its SNR in dB: infinite if it has no noise.

    The SNR is that of the mix, before the microphone colours event and noise alike.
    """
    if rng.random() < 0.6:
        signal = _crop(signal, rng)
    if rng.random() < 0.7:
        signal = at_speed(signal, np.exp(rng.uniform(-_SPEED_RANGE, _SPEED_RANGE)))
    snr_db = rng.uniform(*_SNR_DB) if rng.random() < 0.9 else np.inf
    if snr_db < np.inf and rng.random() < 0.3:
        signal = np.pad(signal, rng.integers(_LONGEST_MARGIN, size=2))
    if rng.random() < 0.25:
        signal = in_random_room(signal, rng)
    if snr_db < np.inf:
        signal = add_noise(signal, _background(len(signal), noises, rng), snr_db)
    return at_standard_level(through_microphone(signal, rng)), snr_db


def _crop(signal: Signal, rng: Random) -> Signal:
    """Part of the clip that keeps its peak, and so still holds the event."""
    if len(signal) < _SHORTEST_TO_CROP:
        return signal
    length, peak = int(len(signal) * rng.uniform(0.4, 1)), int(np.abs(signal).argmax())
    start = rng.integers(max(0, peak - length + 1), min(peak, len(signal) - length) + 1)
    return signal[start : start + length]


def at_speed(signal: Signal, factor: float) -> Signal:
    if len(signal) < _SHORTEST_TO_RESAMPLE:
        return signal
    return np.asarray(soxr.resample(signal, factor, 1, quality="QQ"))


def in_random_room(signal: Signal, rng: Random) -> Signal:
    """Through a direct path and a tail of decaying noise."""
    if not signal.any():
        return signal
    rt60 = rng.uniform(0.15, 0.9) * SAMPLE_RATE
    decay = 10 ** (np.arange(int(0.7 * rt60), dtype=np.float32) * (-3 / rt60))
    response: Signal = rng.standard_normal(len(decay), np.float32) * decay
    response[:40] = 0
    response *= 10 ** (rng.uniform(-10, 6) / 20) / np.linalg.norm(response)
    response[0] = 1
    return reverberate(signal, response)


def _background(length: int, noises: Sequence[Noise], rng: Random) -> Signal:
    noise = _excerpt(length, noises, rng)
    if rng.random() < 0.3:
        noise += rng.uniform(0.3, 1) * _excerpt(length, noises, rng)
    return coloured(noise, rng.uniform(0, 5), rng)


def _excerpt(length: int, noises: Sequence[Noise], rng: Random) -> Signal:
    """Recorded or generated noise at another speed, so that a short recording goes further."""
    kinds = noises if noises and rng.random() < 0.5 else textures()
    noise = kinds[int(rng.integers(len(kinds)))]
    if length < _SHORTEST_TO_CROP:  # resampling could leave only the silent part of an excerpt
        return at_standard_level(noise.excerpt(length, rng))
    factor = np.exp(rng.uniform(-_NOISE_SPEED_RANGE, _NOISE_SPEED_RANGE))
    excerpt = at_speed(noise.excerpt(int(length * factor), rng), factor)
    return at_standard_level(np.resize(excerpt, length))


def through_microphone(signal: Signal, rng: Random) -> Signal:
    gains_db = np.zeros(len(_CURVE_HZ))
    if rng.random() < 0.5:
        gains_db += _colouring_db(3, rng)
    if rng.random() < 0.2:
        gains_db -= np.clip(18 * np.log2(rng.uniform(50, 400) / _CURVE_HZ), 0, 40)
        gains_db -= np.clip(150 * np.log2(_CURVE_HZ / rng.uniform(3200, 8000)), 0, 60)
    return _filtered(signal, gains_db) if gains_db.any() else signal


def coloured(signal: Signal, spread_db: float, rng: Random) -> Signal:
    return _filtered(signal, _colouring_db(spread_db, rng))


def _colouring_db(spread_db: float, rng: Random) -> Array:
    """A tilt, and bumps about an octave wide."""
    bumps = np.interp(_CURVE_OCTAVES, _BUMP_OCTAVES, rng.normal(0, spread_db, len(_BUMP_OCTAVES)))
    return np.asarray(bumps + _CURVE_OCTAVES * rng.normal(0, spread_db / 3))


def _filtered(signal: Signal, gains_db: Array) -> Signal:
    size = fft.next_fast_len(len(signal) + 256, real=True)
    gains = np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), _CURVE_HZ, 10 ** (gains_db / 20))
    spectrum = fft.rfft(np.asarray(signal, np.float32), size) * gains.astype(np.float32)
    return np.asarray(fft.irfft(spectrum, size)[: len(signal)])
