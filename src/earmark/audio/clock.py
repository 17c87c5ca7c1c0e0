"""The time of day at each moment of a recording, where that can be known."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.errors import EarmarkError

_WINDOW_SECONDS = 30  # over which a stream's pace and delay are judged
_MIN_SECONDS = 0.25  # that show a pace
_FASTEST_LIVE_PACE = 2
_BACKLOG_SECONDS = 10  # that buffers may deliver at once


class Clock:
    """Counts from a known `start`, or knows no time."""

    why_unknown = "neither its name nor its metadata says when it began"

    def __init__(self, start: datetime | None) -> None:
        self.start = start

    def tap(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        """The recording's blocks, which the clock must see as they arrive."""
        return iter(blocks)

    def at(self, seconds: float) -> datetime | None:
        return self.start and self.start + timedelta(seconds=round(seconds, 3))


class LiveClock(Clock):
    """The computer's clock, once a stream has shown that it arrives as it is recorded.

    The start is estimated again and again, so that neither drift nor lost audio adds up.
    """

    why_unknown = "it arrived too fast to be live"

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        super().__init__(None)
        self._now = now

    def tap(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        arrivals: deque[tuple[float, float]] = deque(maxlen=1024)  # when, and the audio so far
        seconds_so_far = 0.0
        for block in blocks:
            now, seconds_so_far = self._now(), seconds_so_far + len(block) / SAMPLE_RATE
            arrivals.append((now, seconds_so_far))
            while arrivals[0][0] < now - _WINDOW_SECONDS:
                arrivals.popleft()
            waited, gained = now - arrivals[0][0], seconds_so_far - arrivals[0][1]
            if gained > _FASTEST_LIVE_PACE * waited + _BACKLOG_SECONDS:
                self.start = None  # a file in a pipe, which only looked live while we were busy
            elif waited >= _MIN_SECONDS and 0 < gained <= _FASTEST_LIVE_PACE * waited:
                # Audio can be late but never early, so the promptest block tells most.
                began = min(arrived - seconds for arrived, seconds in arrivals)
                self.start = datetime.fromtimestamp(began).astimezone()
            yield block


def given_start(start: datetime | str) -> datetime:
    if isinstance(start, datetime):
        return start
    try:
        if re.search(r"\d[T _]\d", start):  # a date alone would pass for midnight
            return datetime.fromisoformat(start)
    except ValueError:
        pass
    raise EarmarkError(f"the start '{start}' is no date and time. Write it as 2027-01-01T23:00:00.")
