"""One source's audio, received on a thread of its own, which reconnects for ever.

That thread does little, so it keeps up when the search does not, and can tell when audio arrived.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from queue import Queue, ShutDown
from threading import Thread
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.audio.flatline import is_flat
from earmark.audio.recording import Format, Gap
from earmark.audio.stream import cut
from earmark.errors import EarmarkError
from earmark.watching.addresses import BLOCK_SECONDS, Address

_BACKLOG_SECONDS = 60
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 15  # seconds before the next attempt
_STEADY_SECONDS = 30  # a connection that lasts so long starts the pauses afresh
_DEAD_RECONNECT_SECONDS = 60
_LARGEST_BLOCK_SECONDS = 1
_REMEMBERED_BLOCKS = 4096
_NAP_SECONDS, _JITTER_SECONDS = 0.8 * BLOCK_SECONDS, 0.04
_RECENT_BLOCKS = 240
_CODEC_HISS = 8 / 2**15  # G.722 decodes silence as a flicker of this size


class ArrivalClock:
    """When a connection's audio was recorded, whatever was lost, held up or came in a rush."""

    def __init__(self) -> None:
        self.seconds = 0.0  # of audio so far
        self._arrivals: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED_BLOCKS)

    def add(self, seconds: float, at: float) -> None:
        self._arrivals.append((self.seconds + seconds, at))
        self.seconds += seconds

    def is_on_time(self) -> bool:
        """Whether the last two blocks came as a live stream's do: neither late nor in a rush."""
        lags = [came - end for end, came in islice(reversed(self._arrivals), _RECENT_BLOCKS)]
        return (
            len(lags) > 1 and abs(lags[0] - lags[1]) < _JITTER_SECONDS and lags[0] - min(lags) < 1
        )

    def age(self, position: float, at: float) -> float:
        """Audio can be late but never early, so the promptest of the later blocks tells most."""
        position, arrivals = min(position, self.seconds), self._arrivals.copy()
        return at - min(came - (end - position) for end, came in arrivals if end >= position)


class Arrival(NamedTuple):
    block: Array
    format: Format
    flat_seconds: float  # for which the signal has now been flat
    at: float  # by the monotonic clock
    clock: ArrivalClock
    position: float  # of its start on that clock, in seconds


class Lost(NamedTuple):
    reason: str


class Feed(Queue[Arrival | Lost]):
    """Its `shutdown` stops the receiving. A source that plays once shuts it down at its end."""

    def __init__(self, address: Address) -> None:
        super().__init__(round(_BACKLOG_SECONDS / BLOCK_SECONDS))
        self._address, self._flat_seconds = address, 0.0
        self.can_wait = address.is_path and address.plays_once  # a file is never late
        # A daemon, since nothing can interrupt a wait inside FFmpeg or for a pipe's writer.
        Thread(target=self._receive, daemon=True).start()

    def _receive(self) -> None:
        pause = _FIRST_PAUSE
        with suppress(ShutDown):
            while not self.is_shutdown:
                began = time.monotonic()
                self.put(Lost(self._until_lost()))
                if self._address.plays_once:
                    self.shutdown()
                if time.monotonic() - began > _STEADY_SECONDS or self._address.is_path:
                    pause = _FIRST_PAUSE
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _until_lost(self) -> str:
        try:
            for arrival in self._arrivals():
                self.put(arrival)
        except EarmarkError as error:
            return str(error)
        except ShutDown:
            raise
        except Exception as error:  # its text might quote the address
            return f"it failed with {type(error).__name__}"
        return "the stream ended"

    def _arrivals(self) -> Iterator[Arrival]:
        with self._address.open() as recording:
            rate, flat_before, clock = recording.rate, self._flat_seconds, ArrivalClock()
            form = Format(rate, recording.channels, recording.eight_bit)
            pieces = (one for one in recording.pieces if not isinstance(one, Gap))
            for run in _gathered(pieces, round(BLOCK_SECONDS * rate)):
                for block in cut(run, _LARGEST_BLOCK_SECONDS * rate):
                    if is_flat(block) or (self._address.is_url and np.ptp(block) <= _CODEC_HISS):
                        self._flat_seconds += len(block) / rate
                    else:
                        self._flat_seconds = flat_before = 0.0
                    at, position = time.monotonic(), clock.seconds
                    clock.add(len(block) / rate, at)
                    yield Arrival(block, form, self._flat_seconds, at, clock, position)
                # To wake for each packet costs more than to decode it, but a card cannot wait.
                if clock.is_on_time() and not self._address.is_card:
                    time.sleep(_NAP_SECONDS)
                dead = self._flat_seconds - flat_before > _DEAD_RECONNECT_SECONDS
                if dead and self._address.can_reconnect:
                    return


def _gathered(blocks: Iterator[Array], least: int) -> Iterator[Array]:
    """All that has come, each time that it is enough. A remainder would delay an alert."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        if (count := count + len(block)) >= least:
            yield np.concatenate(held)
            held, count = [], 0
    if count:
        yield np.concatenate(held)
