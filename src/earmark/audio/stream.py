"""A recording of any length as a stream of mono blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
lazy import soxr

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


def pieces_of(
    blocks: Iterable[Array], spans: Sequence[tuple[float, float]]
) -> Iterator[tuple[int, list[Array]]]:
    """Each span's index and its pieces, from one pass that stops after the last of them.

    A span is a first sample and an end. Those that the stream ends within, or before, come last.
    """
    firsts, ends = np.array(spans, float).reshape(-1, 2).T
    pieces: dict[int, list[Array]] = {index: [] for index in range(len(spans))}
    position = 0
    for block in blocks:
        reached = position + len(block)
        for index in pieces.keys() & np.flatnonzero(firsts < reached).tolist():
            first, end = max(int(firsts[index]), position), int(min(ends[index], reached))
            if first < end:
                pieces[index].append(block[first - position : end - position])
            if ends[index] <= reached:
                yield index, pieces.pop(index)
        position = reached
        if not pieces:
            return
    yield from pieces.items()


class Recent:
    """The last `keep` rows of a growing array. No more than twice as many may come at once."""

    def __init__(self, keep: int, *shape: int) -> None:
        self.count = 0  # of all rows so far
        self._keep, self._end = keep, 0
        self._rows = np.empty((3 * keep, *shape), np.float32)

    @property
    def first(self) -> int:
        return max(0, self.count - self._keep)

    def append(self, rows: Array) -> None:
        if self._end + len(rows) > len(self._rows):
            self._rows[: self._keep] = self.last(self._keep)
            self._end = self._keep
        self._rows[self._end : self._end + len(rows)] = rows
        self._end, self.count = self._end + len(rows), self.count + len(rows)

    def last(self, count: int) -> Array:
        """A view, which the next `append` may change."""
        return self._rows[max(0, self._end - count) : self._end]

    def between(self, first: int, end: int) -> Array:
        """A copy of those rows of the whole array that are still kept."""
        first = max(first, self.first)
        return self.last(self.count - first)[: max(0, end - first)].copy()


def mono_blocks(
    recording: Recording, dither: bool = True, rate: int = SAMPLE_RATE
) -> Iterator[Signal]:
    """The recording, mixed down and resampled to `rate`.

    A quiet room flickers between two 8-bit steps, which `dither` turns back into steady hiss.
    """
    rng, size = generator("dither"), recording.rate // 8
    resampler = soxr.ResampleStream(recording.rate, rate, 1)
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

    ready = (recording.rate, recording.channels, recording.eight_bit) == (rate, 1, False)
    any_audio = False
    for run in whole_blocks(recording.blocks, size):
        any_audio = True
        levels.require_finite(run)
        yield run[:, 0] if ready else np.concatenate([converted(one) for one in cut(run, size)])
    if not any_audio:
        raise EarmarkError(NO_AUDIO)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def is_short(path: Path, seconds: float) -> bool:
    """Whether it ends within `seconds`. No more than that is decoded."""
    with open_recording(path) as recording:
        lengths = accumulate(map(len, recording.blocks))
        return all(length <= seconds * recording.rate for length in lengths)


def read_whole(path: Path, rate: int = SAMPLE_RATE) -> Signal:
    """A noise, a room response or a place's background, trimmed and at the standard level."""
    blocks, length = [], 0
    with open_recording(path) as recording:
        for block in mono_blocks(recording, dither=False, rate=rate):
            blocks.append(block)
            length += len(block)
            if length > MAX_WHOLE_SECONDS * SAMPLE_RATE:
                hours = MAX_WHOLE_SECONDS / 3600 * SAMPLE_RATE / rate
                raise EarmarkError(f"it is longer than the {hours:.2g} h limit. Use an excerpt.")
        signal = np.concatenate(blocks)
        # Resampling rings at the edges of a constant signal, so look at the middle.
        if length < 8 or np.ptp(signal[length // 50 : -length // 50]) <= 1e-4 * abs(signal.mean()):
            raise EarmarkError("it is silent. Remove it, or check how it was recorded.")
    signal = levels.strip_silence(signal)
    return levels.at_standard_level(signal - signal.mean())
