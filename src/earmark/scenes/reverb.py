"""Convolution with a room's impulse response."""

from collections.abc import Iterable, Iterator

import numpy as np

from earmark.arrays import Signal
from earmark.audio.levels import active_power


def direct_path(response: Signal) -> int:
    """The first strong arrival; coinciding reflections can be stronger still."""
    magnitudes = np.abs(response)
    first = int(np.argmax(magnitudes >= 0.5 * magnitudes.max()))
    return first + int(magnitudes[first : first + 8].argmax())


def reverberate(signal: Signal, response: Signal) -> Signal:
    """The signal as heard in the room, with its timing, length and active level kept."""
    from earmark.features.fourier import FoldedFFT  # noise-only renders do without scipy

    delay = direct_path(response)
    response = response[: delay + len(signal)]
    fft = FoldedFFT(len(signal) + len(response))
    wet = fft.inverse(fft.forward(signal) * fft.forward(response))
    heard: Signal = wet[delay : delay + len(signal)]
    return heard * np.float32(np.sqrt(active_power(signal) / active_power(heard)))


def reverberate_stream(blocks: Iterable[Signal], response: Signal) -> Iterator[Signal]:
    """The same for a stream, with its timing and length kept and the response at unit energy."""
    from scipy.signal import oaconvolve

    from earmark.audio.stream import regroup

    response, delay = response / np.linalg.norm(response), direct_path(response)
    tail, early = np.zeros(len(response) - 1, np.float32), delay
    for block in regroup(blocks, 4 * len(response)):
        wet = oaconvolve(block, response).astype(np.float32)
        wet[: len(tail)] += tail
        tail = wet[len(block) :]
        yield wet[early : len(block)]
        early = max(0, early - len(block))
    yield tail[early:delay]
