"""The time of day in a recording: by its recorder's stamp or, for a live stream, the computer's.

A file's own dates are never used, since they change with copying.
"""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.errors import EarmarkError

_WINDOW_SECONDS = 30  # over which a stream's pace and delay are judged
_MIN_SECONDS = 0.25  # that show a pace
_FASTEST_LIVE_PACE = 2
_BACKLOG_SECONDS = 10  # that buffers may deliver at once

# Year first and to the second, since any shorter form may as well be a serial number.
_DATE = r"(?P<year>20\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
_ZONE = r"(?P<zone>Z|[+-]\d\d?(?::?\d\d)?)?"
_WORD_END = r"(?![A-Za-z\d])"
_HALF_DAY = rf"[-_.\s]?[AaPp]\.?[Mm]{_WORD_END}"  # may be a 12-hour clock's, or a site's initials
_IN_NAME = re.compile(
    rf"(?<!\d){_DATE}(?:[-_T$ ]| at )?{_TIME}(?!\d|{_HALF_DAY})(?P<zone>Z{_WORD_END})?"
)
_IN_METADATA = (
    rf"GUANO\|Version:.*?\nTimestamp: *{_DATE}[T ]{_TIME}(?P<fraction>\.\d+)?{_ZONE}",
    rf"Recorded at {_TIME} (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>20\d\d) \((?P<utc>UTC){_ZONE}\)",
    rf"bext.{{324}}{_DATE}{_TIME}",  # Broadcast WAV's origination date and time
)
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


def recorder_stamp(file: Path) -> datetime | None:
    """From the name, or else from the metadata. It has a time zone only if the stamp gives one."""
    named = set(filter(None, map(_moment, _IN_NAME.finditer(file.name))))
    if len(named) == 1:  # of two, neither is known to be the start
        return named.pop()
    return next(filter(None, map(_moment, _in_metadata(file))), None)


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
