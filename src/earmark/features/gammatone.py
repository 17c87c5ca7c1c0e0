"""A time-domain gammatone filter bank, and the cepstra of its output."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.features.front_end import FrontEnd
from earmark.features.jit import compiled
from earmark.features.spectra import at_least, cepstra

_EAR_Q, _MIN_BANDWIDTH_HZ = 9.26449, 24.7  # Glasberg and Moore's ERB scale
_BANDWIDTH_ERB = 1.019
_LANES = 64  # channels filtered together; a fixed count lets the compiler use vector registers
_LONGEST_SPAN = 8  # samples; the compiler unrolls no more
_NO_DENORMALS = np.float32(1e-20)  # in silence the state would decay into very slow numbers


def centre_frequencies(bands: int, low_hz: float, high_hz: float) -> Array:
    """Equally spaced on the ERB scale, rising from `low_hz` to one step below `high_hz`."""
    corner = _EAR_Q * _MIN_BANDWIDTH_HZ
    return np.geomspace(low_hz + corner, high_hz + corner, bands, endpoint=False) - corner


@cache
def _design(bands: int, low_hz: float, high_hz: float, span: int) -> tuple[Array, Array]:
    """Powers of the poles, and the gain that makes each channel's real output 1 at its centre.

    The powers are shaped (groups, span, 4, _LANES): the real and imaginary parts of `pole**-n`,
    then those of `pole**n`, for n from 1 to `span`.
    """
    centres = centre_frequencies(bands, low_hz, high_hz)
    angles = 2 * np.pi * centres / SAMPLE_RATE
    widths = _BANDWIDTH_ERB * (centres / _EAR_Q + _MIN_BANDWIDTH_HZ)
    poles = np.exp(-2 * np.pi * widths / SAMPLE_RATE + 1j * angles)
    turn = np.exp(-1j * angles)
    response = ((1 - poles * turn) ** -4 + (1 - poles.conj() * turn) ** -4) / 2
    groups = np.pad(poles, (0, -bands % _LANES), "edge").reshape(-1, 1, _LANES)
    powers = groups ** np.arange(1, span + 1)[:, None]
    parts = np.stack([(1 / powers).real, (1 / powers).imag, powers.real, powers.imag], axis=2)
    return parts.astype(np.float32), (1 / np.abs(response)).astype(np.float32)


@cache
def _filter_bank(span: int) -> Callable[[Signal, Array, int], Array]:
    """Compiled for each span, since only a loop of constant length is unrolled."""

    @compiled
    def rectified_sums(signal: Signal, powers: Array, hop: int) -> Array:
        """Sum of |output| over each hop, for four cascaded complex one-pole sections a channel.

        Divided by `pole**n`, the section `y[n] = x[n] + pole * y[n - 1]` is a running sum. The
        states are multiplied back after every `span` samples, before their range can grow.
        """
        sums = np.zeros((len(signal) // hop, _LANES), np.float32)
        # One buffer at constant offsets, so the compiler can see that its rows never overlap:
        # each section's two parts, the sum of the output, then the powers.
        rows = np.zeros((9 + 4 * span) * _LANES + 16, np.float32)
        rows = rows[16 - np.int64(rows.ctypes.data) % 64 // 4 :]  # no vector spans two cache lines
        rows[9 * _LANES :][: powers.size] = powers.ravel()
        for block in range(len(sums)):
            for time in range(block * hop, (block + 1) * hop, span):
                samples = signal[time : time + span]
                for lane in range(_LANES):
                    re1, im1 = rows[lane], rows[_LANES + lane]
                    re2, im2 = rows[2 * _LANES + lane], rows[3 * _LANES + lane]
                    re3, im3 = rows[4 * _LANES + lane], rows[5 * _LANES + lane]
                    re4, im4 = rows[6 * _LANES + lane], rows[7 * _LANES + lane]
                    total = rows[8 * _LANES + lane]
                    for step in range(span):
                        at = (9 + 4 * step) * _LANES + lane
                        re1 += samples[step] * rows[at]
                        im1 += samples[step] * rows[at + _LANES]
                        re2, im2 = re2 + re1, im2 + im1
                        re3, im3 = re3 + re2, im3 + im2
                        re4, im4 = re4 + re3, im4 + im3
                        cos, sin = rows[at + 2 * _LANES], rows[at + 3 * _LANES]
                        total += abs(cos * re4 - sin * im4)
                    rows[lane] = cos * re1 - sin * im1 + _NO_DENORMALS
                    rows[_LANES + lane] = sin * re1 + cos * im1
                    rows[2 * _LANES + lane] = cos * re2 - sin * im2
                    rows[3 * _LANES + lane] = sin * re2 + cos * im2
                    rows[4 * _LANES + lane] = cos * re3 - sin * im3
                    rows[5 * _LANES + lane] = sin * re3 + cos * im3
                    rows[6 * _LANES + lane] = cos * re4 - sin * im4
                    rows[7 * _LANES + lane] = sin * re4 + cos * im4
                    rows[8 * _LANES + lane] = total
            for lane in range(_LANES):
                sums[block, lane], rows[8 * _LANES + lane] = rows[8 * _LANES + lane], 0
        return sums

    return rectified_sums


def cochleagram(signal: Signal, front_end: FrontEnd) -> Array:
    """Mean rectified output of each channel over the STFT's frames, shaped (frames, bands)."""
    bands, hop = front_end.gammatone_bands, front_end.hop
    span = math.gcd(hop, _LONGEST_SPAN)
    powers, gains = _design(bands, front_end.gammatone_low_hz, front_end.high_hz, span)
    signal = np.ascontiguousarray(at_least(signal, front_end.frame))
    groups = [_filter_bank(span)(signal, group, hop) for group in powers]
    sums = (np.concatenate(groups, axis=1) if len(groups) > 1 else groups[0])[:, :bands]
    hops = front_end.frame // hop
    frames = sums[hops - 1 :].copy()
    for first in range(hops - 1):
        frames += sums[first : first + len(frames)]
    frames *= gains / front_end.frame
    return frames


def gfcc(signal: Signal, front_end: FrontEnd) -> Array:
    """Static GFCCs. They depend on the signal's level."""
    logs = np.log(cochleagram(signal, front_end) + _NO_DENORMALS)
    return cepstra(np.exp(logs / 3), front_end)  # numpy vectorises cbrt on few processors
