"""When and where the events happened: by site and day, by hour, and on a timeline.

Each counts every event. Days and hours are those that the recorder's own clock showed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.audio.reader import Dropout
from earmark.review.cards import Card, SearchedRecording

HOUR, _DAY = 3600, 24 * 3600
COLUMNS = 500  # of a timeline
_MAX_BARS = 24
_LONGEST_PAUSE = 3 * HOUR  # between recordings that share a row
_OVERLAP = 5  # seconds by which stamps may be out; more means another recorder
_TICK_STEPS = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR)
_MAX_TICKS = 5
_MIDNIGHT = datetime(2000, 1, 1)
_LONGEST_BREAK_DAYS = 31  # beyond this, days on which no site recorded are left out


@dataclass
class Tally:
    """Of an hour or a day."""

    counts: Counter[str] = field(default_factory=Counter)  # by class
    recorded: bool = False  # even if only in a file that cannot be read
    seconds: float = 0.0
    usable_seconds: float = 0.0

    @property
    def state(self) -> str:
        if self.counts:
            return "active"
        return "quiet" if self.usable_seconds else "lost" if self.recorded else "unrecorded"

    @property
    def per_hour(self) -> float | None:
        return self.counts.total() * HOUR / self.usable_seconds if self.usable_seconds else None

    @property
    def share_lost(self) -> float:
        return 1 - self.usable_seconds / self.seconds if self.seconds else float(self.recorded)


class Days(NamedTuple):
    dates: list[date]
    sites: dict[str, dict[date | None, Tally]]  # each date; and None, if a recording has no date


class Hours(NamedTuple):
    bars: dict[int, Tally]  # by their first hour
    of_day: bool  # or else of the audio, laid end to end
    origins: dict[SearchedRecording, float]  # of those that have a place
    width: int  # seconds

    def bar_of(self, card: Card) -> int | None:
        if (origin := self.origins.get(card.recording)) is None:
            return None
        return int((origin + card.onset) // self.width % _MAX_BARS * self.width // HOUR)


class ActivityRow(NamedTuple):
    """Recordings that follow each other. Places are in columns."""

    recordings: list[SearchedRecording]
    recorded: list[tuple[int, int]]  # first column, and width
    dropouts: list[tuple[int, int, Dropout]]
    lanes: dict[str, Array]  # each class's events in each column
    ticks: list[tuple[float, str]]
    column_of: Callable[[Card], int]


def duration_text(seconds: float) -> str:
    whole = int(seconds)
    minutes = f"{whole // HOUR}:{whole // 60 % 60:02}" if whole >= HOUR else str(whole // 60)
    return f"{minutes}:{whole % 60:02}"


def by_day(recordings: Sequence[SearchedRecording]) -> Days:
    found: dict[str, dict[date | None, Tally]] = {}
    for site, group in groupby(sorted(recordings, key=lambda one: one.site), lambda one: one.site):
        own = list(group)
        dated = _tallies(((one, _wall_seconds(one)) for one in own if one.start), _DAY)
        found[site] = {(_MIDNIGHT + timedelta(day)).date(): dated[day] for day in dated}
        if undated := _tallies(((one, 0) for one in own if not one.start), _DAY, wrap=1):
            found[site][None] = undated[0]
    known = sorted({day for own in found.values() for day in own if day})
    dates = known[:1]
    for last, day in pairwise(known):
        gap = (day - last).days
        dates += (day - timedelta(n) for n in range(gap if gap <= _LONGEST_BREAK_DAYS else 1)[::-1])
    return Days(
        dates,
        {
            site: {day: own.get(day, Tally()) for day in [*dates, *own.keys() & {None}]}
            for site, own in found.items()
        },
    )


def by_hour(recordings: Sequence[SearchedRecording]) -> Hours:
    """By the hour of the day if most recordings know it, and else by the hour of audio."""
    stamped = [one for one in recordings if one.start]
    of_day = 2 * len(stamped) > len(recordings)
    placed = stamped if of_day else recordings
    total = sum(one.seconds for one in placed)
    hours = 1 if of_day else max(1, math.ceil(total / HOUR / _MAX_BARS))
    origins = dict(zip(placed, _origins(placed, of_day), strict=True))
    tallies = _tallies(origins.items(), hours * HOUR, wrap=_MAX_BARS)
    shown = _around_the_clock(sorted(tallies)) if of_day else sorted(tallies)
    return Hours({bar * hours: tallies[bar] for bar in shown}, of_day, origins, hours * HOUR)


def _tallies(
    placed: Iterable[tuple[SearchedRecording, float]], width: int, wrap: int = 2**31
) -> dict[int, Tally]:
    """In bins of `width` seconds, from recordings and their starts. Bin `wrap` is bin 0 again."""
    tallies: dict[int, Tally] = defaultdict(Tally)
    for one, origin in placed:
        tallies[int(origin // width % wrap)].recorded = True
        for label, onsets in one.onsets.items():
            bins = ((origin + np.round(onsets, 3)) // width % wrap).astype(int)
            for at, number in Counter(bins.tolist()).items():
                tallies[at].counts[label] += number
        for at, seconds in _divided(origin, origin + one.seconds, width):
            tally = tallies[at % wrap]
            tally.recorded, tally.seconds = True, tally.seconds + seconds
            tally.usable_seconds += seconds
        for dropout in one.dropouts:
            for at, seconds in _divided(origin + dropout.start, origin + dropout.end, width):
                tallies[at % wrap].usable_seconds -= seconds
    for tally in tallies.values():
        tally.usable_seconds = max(0.0, round(tally.usable_seconds, 2))
    return tallies


def timeline(recordings: Sequence[SearchedRecording]) -> Iterator[ActivityRow]:
    """A row for each night of each folder. Recordings without a time are laid end to end."""
    runs: list[list[SearchedRecording]] = []
    for one in sorted(recordings, key=lambda one: (_place(one), _wall_seconds(one))):
        if runs and _continues(runs[-1], one):
            runs[-1].append(one)
        elif one.seconds:
            runs.append([one])
    return map(_row, runs)


def _place(recording: SearchedRecording) -> tuple[str, str]:
    return recording.site, recording.name.rpartition("/")[0]


def _wall_seconds(recording: SearchedRecording) -> float:
    """Its start as its own clock showed it, in whatever zone; 0 if unknown."""
    start = recording.start
    return (start.replace(tzinfo=None) - _MIDNIGHT).total_seconds() if start else 0.0


def _origins(recordings: Sequence[SearchedRecording], of_day: bool) -> list[float]:
    if of_day:
        return [_wall_seconds(one) for one in recordings]
    return list(accumulate((one.seconds for one in recordings), initial=0.0))[:-1]


def _divided(start: float, end: float, width: int) -> Iterator[tuple[int, float]]:
    for bar in range(int(start // width), math.ceil(end / width)):
        yield bar, min(end, (bar + 1) * width) - max(start, bar * width)


def _around_the_clock(hours: list[int]) -> list[int]:
    """From the end of the longest pause to its start, so that midnight does not cut a night."""
    pauses = [(hour - hours[at - 1] - 1) % 24 for at, hour in enumerate(hours)]
    first = hours[pauses.index(max(pauses))]
    return [(first + step) % 24 for step in range(24 - max(pauses))]


def _continues(run: list[SearchedRecording], one: SearchedRecording) -> bool:
    last = run[-1]
    if _place(last) != _place(one) or bool(last.start) != bool(one.start):
        return False
    pause = _wall_seconds(one) - _wall_seconds(last) - last.seconds
    within_a_day = _wall_seconds(one) - _wall_seconds(run[0]) < _DAY
    return not one.start or (-_OVERLAP < pause < _LONGEST_PAUSE and within_a_day)


def _row(run: list[SearchedRecording]) -> ActivityRow:
    of_day = bool(run[0].start)
    origins = _origins(run, of_day)
    first, last = origins[0], max(at + one.seconds for at, one in zip(origins, run, strict=True))

    def columns(seconds: Array) -> Array:
        return np.clip((seconds - first) / (last - first) * COLUMNS, 0, COLUMNS - 1).astype(int)

    def span(start: float, end: float) -> tuple[int, int]:
        left, right = columns(np.array([start, end])).tolist()
        return left, right - left + 1

    # By place, so that thousands that coincide are drawn once.
    recorded: set[tuple[int, int]] = set()
    dropouts: dict[tuple[int, int], Dropout] = {}
    lanes: dict[str, Array] = defaultdict(lambda: np.zeros(COLUMNS, int))
    for one, origin in zip(run, origins, strict=True):
        recorded.add(span(origin, origin + one.seconds))
        dropouts |= {
            span(origin + dropout.start, origin + dropout.end): dropout for dropout in one.dropouts
        }
        for label, onsets in one.onsets.items():
            np.add.at(lanes[label], columns(origin + np.array(onsets)), 1)
    dropout_places = [(*place, dropout) for place, dropout in dropouts.items()]
    ticks = list(_ticks(first, last, of_day))
    starts = dict(zip(run, origins, strict=True))

    def column_of(card: Card) -> int:
        return int(columns(np.array(starts[card.recording] + card.onset)))

    return ActivityRow(
        run, sorted(recorded), dropout_places, dict(sorted(lanes.items())), ticks, column_of
    )


def _ticks(first: float, last: float, of_day: bool) -> Iterator[tuple[float, str]]:
    least = (last - first) / _MAX_TICKS
    step = next((step for step in _TICK_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)
    for seconds in range(math.ceil(first / step) * step, math.ceil(last), step):
        text = duration_text(seconds)
        if of_day:
            style = "%H:%M" if step >= 60 else "%H:%M:%S"
            text = (_MIDNIGHT + timedelta(seconds=seconds)).strftime(style)
        yield (seconds - first) / (last - first) * COLUMNS, text
