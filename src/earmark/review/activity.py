"""When the events happened: counts by hour, and a timeline. Both count every event."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.audio.reader import Dropout
from earmark.review.cards import SearchedRecording

HOUR, _DAY = 3600, 24 * 3600
COLUMNS = 500  # of a timeline
_MAX_BARS = 24
_LONGEST_PAUSE = 3 * HOUR  # between recordings that share a row
_OVERLAP = 5  # seconds by which stamps may be out; more means another recorder
_TICK_STEPS = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR)
_MAX_TICKS = 6
_MIDNIGHT = datetime(2000, 1, 1)


class Bar(NamedTuple):
    name: str
    counts: Counter[str]  # by class
    usable_seconds: float


class Hours(NamedTuple):
    bars: list[Bar]
    of_day: bool  # or else of the audio, laid end to end
    unplaced: int  # recordings without a time of day


class Row(NamedTuple):
    """Recordings that follow each other. Places are in columns."""

    recordings: list[SearchedRecording]
    recorded: list[tuple[int, int]]  # first column, and width
    dropouts: list[tuple[int, int, Dropout]]
    lanes: dict[str, Array]  # each class's events in each column
    ticks: list[tuple[float, str]]


def duration_text(seconds: float) -> str:
    whole = int(seconds)
    minutes = f"{whole // HOUR}:{whole // 60 % 60:02}" if whole >= HOUR else str(whole // 60)
    return f"{minutes}:{whole % 60:02}"


def by_hour(recordings: Sequence[SearchedRecording]) -> Hours:
    """By the hour of the day if most recordings know it, and else by the hour of audio."""
    stamped = [one for one in recordings if one.start]
    of_day = 2 * len(stamped) > len(recordings)
    placed = stamped if of_day else recordings
    total = sum(one.seconds for one in placed)
    width = HOUR * (1 if of_day else max(1, math.ceil(total / HOUR / _MAX_BARS)))
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    usable: dict[int, float] = defaultdict(float)
    for one, origin in zip(placed, _origins(placed, of_day), strict=True):
        for label, onsets in one.onsets.items():
            bars = (origin + np.array(onsets)) // width % _MAX_BARS
            for bar, number in zip(*np.unique(bars, return_counts=True), strict=True):
                counts[int(bar)][label] += int(number)
        for start, end, sign in [
            (0, one.seconds, 1),
            *((*dropout[:2], -1) for dropout in one.dropouts),
        ]:
            for bar, seconds in _divided(origin + start, origin + end, width):
                usable[bar % _MAX_BARS] += sign * seconds
    bars_used = sorted(usable.keys() | counts.keys())
    return Hours(
        [
            Bar(f"{bar:02}" if of_day else str(bar * width // HOUR), counts[bar], usable[bar])
            for bar in (_around_the_clock(bars_used) if of_day and bars_used else bars_used)
        ],
        of_day,
        len(recordings) - len(placed),
    )


def timeline(recordings: Sequence[SearchedRecording]) -> Iterator[Row]:
    """A row for each night of each folder. Recordings without a time are laid end to end."""
    runs: list[list[SearchedRecording]] = []
    for one in sorted(recordings, key=lambda one: (Path(one.name).parent, _wall_seconds(one))):
        if runs and _continues(runs[-1], one):
            runs[-1].append(one)
        elif one.seconds:
            runs.append([one])
    return map(_row, runs)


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
    if Path(last.name).parent != Path(one.name).parent or bool(last.start) != bool(one.start):
        return False
    pause = _wall_seconds(one) - _wall_seconds(last) - last.seconds
    within_a_day = _wall_seconds(one) - _wall_seconds(run[0]) < _DAY
    return not one.start or (-_OVERLAP < pause < _LONGEST_PAUSE and within_a_day)


def _row(run: list[SearchedRecording]) -> Row:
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
    return Row(run, sorted(recorded), dropout_places, dict(sorted(lanes.items())), ticks)


def _ticks(first: float, last: float, of_day: bool) -> Iterator[tuple[float, str]]:
    least = (last - first) / _MAX_TICKS
    step = next((step for step in _TICK_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)
    for seconds in range(math.ceil(first / step) * step, math.ceil(last), step):
        text = duration_text(seconds)
        if of_day:
            style = "%H:%M" if step >= 60 else "%H:%M:%S"
            text = (_MIDNIGHT + timedelta(seconds=seconds)).strftime(style)
        yield (seconds - first) / (last - first) * COLUMNS, text
