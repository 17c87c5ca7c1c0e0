"""The sound around each event, cut from a stream as it passes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.stream import cut

LONGEST_SECONDS = 6  # of an event; a verdict covers no more than was played
_CONTEXT_SECONDS = 0.5
_REMEMBERED = 90 * SAMPLE_RATE  # finders report an event up to about a minute after its onset
_BLOCK = 8 * SAMPLE_RATE


class Excerpt(NamedTuple):
    start: float  # seconds into the recording
    signal: Signal


class _Request(NamedTuple):
    first: int  # samples
    end: int
    deliver: Callable[[Excerpt], None]


class Excerpts:
    """Keeps the last of a stream, so that nothing is read twice and a live stream will do."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, Signal]] = deque()  # blocks, and where each starts
        self._length = 0
        self._waiting: list[_Request] = []

    def tap(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        for block in (part for whole in blocks for part in cut(whole, _BLOCK)):
            self._recent.append((self._length, block.copy()))
            self._length += len(block)
            self._deliver(until=self._length)
            while self._recent[0][0] < self._length - _REMEMBERED - _BLOCK:
                self._recent.popleft()
            yield block

    def request(self, onset: float, offset: float, deliver: Callable[[Excerpt], None]) -> None:
        """`deliver` is called once the sound after the event has arrived too."""
        oldest = self._recent[0][0] / SAMPLE_RATE
        end = min(offset, max(onset, oldest) + LONGEST_SECONDS) + _CONTEXT_SECONDS
        start = max(onset - _CONTEXT_SECONDS, oldest)
        self._waiting.append(
            _Request(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE), deliver)
        )

    def finish(self) -> None:
        self._deliver(until=np.inf)

    def _deliver(self, until: float) -> None:
        due = [one for one in self._waiting if one.end <= until]
        self._waiting = [one for one in self._waiting if one.end > until]
        for first, end, deliver in due:
            parts = [block[max(0, first - at) : max(0, end - at)] for at, block in self._recent]
            if len(signal := np.concatenate(parts)):
                deliver(Excerpt(first / SAMPLE_RATE, signal))
