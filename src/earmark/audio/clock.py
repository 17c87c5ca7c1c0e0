"""The time of day in a recording: by its recorder's stamp or, for a live stream, the computer's.

A file's own dates are never used, since they change with copying.
"""

import math
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.errors import EarmarkError

_PACE_SECONDS = 0.5  # over which a stream's pace is judged
_FASTEST_LIVE_PACE = 2
_BACKLOG_SECONDS = 60  # that buffers may deliver at once

# Year first and to the second, since any shorter form may as well be a serial number.
_DATE = r"(?P<year>20\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
_ZONE = r"(?P<zone>Z|[+-]\d\d?(?::?\d\d)?)?"
_WORD_END = r"(?![A-Za-z\d])"
_HALF_DAY = rf"[-_.\s]?[AaPp]\.?[Mm]{_WORD_END}"  # may be a 12-hour clock's, or a site's initials
# After a minus, fewer digits or others than a zone's may as well be a serial number.
_OFFSET = (
    r"\+(?:0\d|1[0-4])(?::?(?:00|30|45))?|-(?:0[1-9]|1[0-2]):?00|-0[239]:?30|(?<=UTC)[+-]\d\d?"
)
_NAMED_ZONE = rf"(?:\.\d+(?=[Z+]))?(?:(?P<utc>Z|[_ ]?UTC)?(?P<zone>{_OFFSET})?{_WORD_END})?"
_IN_NAME = re.compile(rf"(?<!\d){_DATE}(?:[-_T$ ]| at )?{_TIME}(?!\d|{_HALF_DAY}){_NAMED_ZONE}")
_IN_METADATA = (
    rf"GUANO\|Version:.*?\nTimestamp: *{_DATE}[T ]{_TIME}(?P<fraction>\.\d+)?{_ZONE}",
    rf"Recorded at {_TIME} (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>20\d\d) \((?P<utc>UTC){_ZONE}\)",
    rf"bext.{{324}}{_DATE}{_TIME}",  # Broadcast WAV's origination date and time
)
_SAME_MOMENT = timedelta(minutes=1)
_METADATA_BYTES = 2**16  # at each end of the file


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


class _Arrival(NamedTuple):
    when: float
    audio: float  # seconds so far
    idle: float  # seconds that were spent waiting for it


class LiveClock(Clock):
    """The computer's clock, once a stream has shown that it arrives as it is recorded.

    The start is estimated again and again, so that neither drift nor lost audio adds up.
    """

    why_unknown = "it arrived too fast to be live"

    def __init__(
        self,
        holds: bool,
        stalled: Callable[[], bool],
        now: Callable[[], float] = time.time,
        rate: int = SAMPLE_RATE,
    ) -> None:
        """If it `holds`, audio that comes in a rush waits until the pace shows what it is."""
        super().__init__(None)
        self._holds, self._stalled, self._now, self._rate = holds, stalled, now, rate
        self._seconds = self._rushed = 0.0  # of audio: in all, and since it last kept a live pace

    def tap(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        """Called again after each stall, across which no estimate holds."""
        arrivals: deque[_Arrival] = deque()
        held: list[Signal] = []
        began, paced, idle, asked = math.inf, False, 0.0, self._now()
        for block in filter(len, blocks):
            now, seconds = self._now(), len(block) / self._rate
            self._seconds, self._rushed = self._seconds + seconds, self._rushed + seconds
            arrivals.append(_Arrival(now, self._seconds, idle := idle + now - asked))
            while len(arrivals) > 1 and arrivals[1].when <= now - _PACE_SECONDS:
                arrivals.popleft()
            passed, gained, waited = np.subtract(arrivals[-1], arrivals[0])
            # Audio can be late but never early, so the promptest block tells most.
            began = min(began, now - self._seconds)
            # A file in a pipe keeps a live pace too while we are busy, but never keeps us waiting.
            if min(passed, 4 * waited) >= _PACE_SECONDS and gained <= _FASTEST_LIVE_PACE * passed:
                began = min(one.when - one.audio for one in arrivals)
                paced, self._rushed = True, 0.0
            self._estimate(began, live=paced or self.start is not None)
            held.append(block)
            if paced or not self._holds or self._rushed > _BACKLOG_SECONDS:
                yield from held
                held.clear()
            asked = self._now()
        if arrivals and self._stalled():
            self._estimate(began, live=True)
        yield from held

    def _estimate(self, began: float, live: bool) -> None:
        live &= self._rushed <= _BACKLOG_SECONDS
        self.start = datetime.fromtimestamp(began).astimezone() if live else None


def given_start(start: datetime | str) -> datetime:
    if isinstance(start, datetime):
        return start
    try:
        if re.search(r"\d[T _]\d", start):  # a date alone would pass for midnight
            return datetime.fromisoformat(start)
    except ValueError:
        pass
    raise EarmarkError(f"the start '{start}' is no date and time. Write it as 2027-01-01T23:00:00.")


def recorder_stamp(file: Path) -> datetime | None:
    """From the name, or else from the metadata. It has a time zone if either gives one."""
    named = set(filter(None, map(_moment, _IN_NAME.finditer(file.name))))
    start = named.pop() if len(named) == 1 else None  # of two, neither is known to be the start
    if start and start.tzinfo:
        return start
    stamps = list(filter(None, map(_moment, _in_metadata(file))))
    if not start:
        return next(iter(stamps), None)
    agreeing = (one for one in stamps if abs(one.replace(tzinfo=None) - start) < _SAME_MOMENT)
    return start.replace(tzinfo=next(filter(None, (one.tzinfo for one in agreeing)), None))


def _in_metadata(file: Path) -> Iterator[re.Match[str]]:
    text = ""
    with suppress(OSError), file.open("rb") as content:  # a bad sector must not end the search
        text = content.read(_METADATA_BYTES).decode("latin-1")
        content.seek(max(len(text), content.seek(0, os.SEEK_END) - _METADATA_BYTES))
        text += content.read(_METADATA_BYTES).decode("latin-1")
    return filter(None, (re.search(pattern, text, re.DOTALL) for pattern in _IN_METADATA))


def _moment(match: re.Match[str]) -> datetime | None:
    parts = match.groupdict()
    text = "{year}-{month}-{day}T{hour}:{minute}:{second}".format_map(parts)
    try:
        moment = datetime.fromisoformat(text + (parts.get("fraction") or ""))
        return moment.replace(tzinfo=_zone(parts.get("zone") or parts.get("utc")))
    except ValueError:  # digits that only looked like a date
        return None


def _zone(text: str | None) -> timezone | None:
    if offset := re.fullmatch(r"([+-])(\d\d?):?(\d\d)?", text or ""):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    return UTC if text else None
