"""A recording of any length as a stream of 16 kHz mono blocks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio import levels
from earmark.audio.decode import open_recording
from earmark.audio.recording import NO_AUDIO, Recording
from earmark.errors import EarmarkError
from earmark.seeds import generator

MAX_WHOLE_SECONDS = 2 * 3600
_EIGHT_BIT_DITHER = 0.4 / 128
_MIXING_MEMORY = 0.9  # of the channels' covariance, from one block to the next


def regroup(blocks: Iterable[Array], size: int) -> Iterator[Array]:
    """The same samples in blocks of `size`, then the remainder.

    All later arithmetic sees these blocks, so results cannot depend on how the audio arrived.
    """
    for run in whole_blocks(blocks, size):
        yield from cut(run, size)


def whole_blocks(blocks: Iterable[Array], size: int) -> Iterator[Array]:
    """As many blocks of `size` as have arrived, in one array each time; then the remainder."""
    held: list[Array] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= size:
            joined = np.concatenate(held) if count > len(block) else block
            whole = count - count % size
            yield joined[:whole]
            held, count = [joined[whole:]], count - whole
    if count:
        yield np.concatenate(held)


def cut(samples: Array, size: int) -> Iterator[Array]:
    return (samples[start : start + size] for start in range(0, len(samples), size))


def mono_blocks(recording: Recording, dither: bool = True) -> Iterator[Signal]:
    """The recording, mixed down and resampled to 16 kHz.

    A quiet room flickers between two 8-bit steps, which `dither` turns back into steady hiss.
    """
    rng, size = generator("dither"), recording.rate // 8
    resampler = soxr.ResampleStream(recording.rate, SAMPLE_RATE, 1)
    covariance = np.zeros((recording.channels, recording.channels))

    def converted(block: Array) -> Signal:
        nonlocal covariance
        mono = block[:, 0]
        if recording.channels > 1:
            covariance = _MIXING_MEMORY * covariance + levels.channel_covariance(block)
            mono = block @ levels.mixing_weights(covariance)
        if dither and recording.eight_bit:
            mono = mono + _EIGHT_BIT_DITHER * rng.standard_normal(len(mono), np.float32)
        return np.asarray(resampler.resample_chunk(mono))

    ready = (recording.rate, recording.channels, recording.eight_bit) == (SAMPLE_RATE, 1, False)
    any_audio = False
    for run in whole_blocks(recording.blocks, size):
        any_audio = True
        levels.require_finite(run)
        yield run[:, 0] if ready else np.concatenate([converted(one) for one in cut(run, size)])
    if not any_audio:
        raise EarmarkError(NO_AUDIO)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def read_whole(path: Path) -> Signal:
    """A noise, a room response or a place's background, trimmed and at the standard level."""
    blocks, length = [], 0
    with open_recording(path) as recording:
        for block in mono_blocks(recording, dither=False):
            blocks.append(block)
            length += len(block)
            if length > MAX_WHOLE_SECONDS * SAMPLE_RATE:
                hours = MAX_WHOLE_SECONDS // 3600
                raise EarmarkError(f"it is longer than the {hours} h limit. Use an excerpt.")
        signal = np.concatenate(blocks)
        # Resampling rings at the edges of a constant signal, so look at the middle.
        if length < 8 or np.ptp(signal[length // 50 : -length // 50]) <= 1e-4 * abs(signal.mean()):
            raise EarmarkError("it is silent. Remove it, or check how it was recorded.")
    signal = levels.strip_silence(signal)
    return levels.at_standard_level(signal - signal.mean())
