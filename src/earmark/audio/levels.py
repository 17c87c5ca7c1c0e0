"""Levels, silence and channels."""

import numpy as np

from earmark.arrays import Array, Signal
from earmark.errors import EarmarkError

ACTIVE_RANGE_DB = 30.0
ACTIVE_RMS = 0.05
_LEVEL_FRAME = 256
_SILENCE = 1e-4  # of the peak; codecs turn exact zeros into values about this small
_SHORTEST_CONSTANT_RUN = 32


def power(signal: Array) -> float:
    return float(np.dot(signal, signal)) / len(signal)


def active_power(signal: Signal) -> float:
    """Mean power of the 16 ms frames within 30 dB of the loudest."""
    if len(signal) < _LEVEL_FRAME:
        return power(signal)
    frames = signal[: len(signal) - len(signal) % _LEVEL_FRAME].reshape(-1, _LEVEL_FRAME)
    energies = np.einsum("ij,ij->i", frames, frames)
    active = energies[energies >= energies.max() * 10 ** (-ACTIVE_RANGE_DB / 10)]
    return float(active.mean()) / _LEVEL_FRAME or power(signal)


def at_standard_level(signal: Array) -> Signal:
    """Scale to an active RMS of ACTIVE_RMS, so that no feature depends on a recorder's gain."""
    signal = np.asarray(signal, np.float32)
    return signal * np.float32(ACTIVE_RMS / np.sqrt(active_power(signal) or 1.0))


def around_peak(signal: Signal, length: int) -> Signal:
    """At most `length` samples, centred on the largest as far as the ends allow."""
    if len(signal) <= length:
        return signal
    start = np.clip(np.abs(signal).argmax() - length // 2, 0, len(signal) - length)
    return signal[start : start + length].copy()  # a view would keep the whole signal alive


def require_finite(samples: Array) -> None:
    if not np.isfinite(samples).all():
        raise EarmarkError("it holds NaN or infinite samples. Export it again from its source.")


def channel_covariance(block: Array, means: Array | None = None) -> Array:
    """From `block` (samples, channels) to (channels, channels).

    Summed, not averaged, so that blocks add up when they share their `means`.
    """
    channels = block.T.astype(np.float64, order="C")
    channels -= (channels.mean(axis=1) if means is None else means)[:, None]
    return np.asarray(np.einsum("it,jt->ij", channels, channels))


def mixing_weights(covariance: Array) -> Array:
    """Weights that sum the channels, leaving out dead ones and flipping inverted ones."""
    powers = np.diag(covariance)
    live = powers >= powers.max() * 10 ** (-ACTIVE_RANGE_DB / 10)
    reference = live.argmax()
    inverted = covariance[reference] < -0.5 * np.sqrt(powers[reference] * powers)
    return np.asarray(np.where(inverted, -1, 1) * live, np.float32)


def strip_silence(signal: Signal) -> Signal:
    """Drop digital silence, with or without a DC offset, from both ends."""
    threshold = _SILENCE * np.ptp(signal) / 2
    for _ in ("start", "end"):
        signal = signal[np.argmax(np.abs(signal) > threshold) :]
        if np.ptp(signal[:_SHORTEST_CONSTANT_RUN]) <= threshold:
            signal = signal[np.argmax(np.abs(signal - signal[0]) > threshold) :]
        signal = signal[::-1]
    return signal


def as_clip(signal: Signal) -> Signal:
    """Without digital silence at its ends or DC, and at the standard level, as clips are."""
    trimmed = strip_silence(signal)
    return at_standard_level(trimmed - trimmed.mean())
