"""Detections against true events: the one scorer behind commands and studies.

Detections join the matching from the surest down. Each then has one outcome whatever the
threshold, so a single pass gives the counts at every threshold.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from earmark.arrays import Array
from earmark.scoring.bootstrap import Estimate

MIN_IOU = 0.3  # intersection over union
_COLLAR_SECONDS, _COLLAR_FRACTION = 0.2, 0.5  # sed_eval's defaults, as are segments of a second
NEVER = -np.inf
_SLACK = 1e-9  # so that a boundary written in decimals is not lost to rounding


class Match(StrEnum):
    """What counts as a match."""

    iou = "iou"  # enough overlap
    collar = "collar"  # both ends near the event's
    segment = "segment"  # the same second, which then stands for an event or a detection


class Timed(Protocol):
    @property
    def onset(self) -> float: ...
    @property
    def offset(self) -> float: ...
    @property
    def label(self) -> str: ...


class Scored(Timed, Protocol):
    @property
    def score(self) -> float: ...


class Detection(NamedTuple):
    """A detection without its audio, of which many can be kept."""

    onset: float
    offset: float
    label: str
    score: float

    @classmethod
    def of(cls, one: Scored) -> Detection:
        return cls(one.onset, one.offset, one.label, one.score)


class EventOutcome(NamedTuple):
    onset: float
    offset: float
    label: str
    matched_at: float  # the highest threshold at which it is matched; NEVER if none
    found_at: float  # the same, for being matched or touched by what is no false alarm
    onset_error: float  # of the surest detection that finds it


class DetectionOutcome(NamedTuple):
    onset: float
    offset: float
    label: str
    score: float
    matched: bool
    false_alarm: bool  # unmatched, and less than half inside true events of its class


class Counts(NamedTuple):
    """Numbers, or arrays of them for many thresholds or resamples. Undefined rates are NaN."""

    events: Array
    detections: Array
    matches: Array
    events_found: Array
    false_alarms: Array
    hours: Array

    @property
    def precision(self) -> Array:
        return _ratio(self.matches, self.detections)

    @property
    def recall(self) -> Array:
        return _ratio(self.matches, self.events)

    @property
    def f1(self) -> Array:
        return _ratio(2 * self.matches, self.events + self.detections)

    @property
    def found(self) -> Array:
        return _ratio(self.events_found, self.events)

    @property
    def false_alarms_per_hour(self) -> Array:
        return _ratio(self.false_alarms, self.hours)


@dataclass
class Matching:
    """The outcomes in one recording, or on several pooled."""

    events: list[EventOutcome] = field(default_factory=list)
    detections: list[DetectionOutcome] = field(default_factory=list)
    hours: float = 0.0

    @classmethod
    def pooled(cls, parts: Iterable[Matching]) -> Matching:
        whole = cls()
        for part in parts:
            whole.events += part.events
            whole.detections += part.detections
            whole.hours += part.hours
        return whole

    def sweep(self, thresholds: Array | float, label: str | None = None) -> Counts:
        """The counts of one class, or of all, at each of `thresholds`."""
        events = [one for one in self.events if label in (None, one.label)]
        detections = [one for one in self.detections if label in (None, one.label)]

        def reaching(scores: Iterable[float]) -> Array:
            ranked = np.sort([score for score in scores if score > NEVER])
            return np.asarray(len(ranked) - np.searchsorted(ranked, thresholds))

        return Counts(
            np.array(len(events)),
            reaching(one.score for one in detections),
            reaching(one.matched_at for one in events),
            reaching(one.found_at for one in events),
            reaching(one.score for one in detections if one.false_alarm),
            np.array(self.hours),
        )


def match_events(
    events: Iterable[Timed],
    detections: Iterable[Scored],
    seconds: float,
    unsure: Iterable[Timed] = (),
    match: Match = Match.iou,
) -> Matching:
    """Score one recording. `unsure` spans, and detections centred in them, do not count.

    One of no length is a point label, and nor does a false alarm that holds one.
    """
    unsure = list(unsure)
    ignored = _IntervalUnion(unsure)
    points = [*sorted(one.onset for one in unsure if one.onset == one.offset), np.inf]
    by_class: dict[str, tuple[list[Timed], list[Scored]]] = defaultdict(lambda: ([], []))
    for event in events:
        by_class[event.label][0].append(event)
    for detection in detections:
        if not ignored.holds((detection.onset + detection.offset) / 2):
            by_class[detection.label][1].append(detection)
    matching = Matching.pooled(_match_class(*both, match) for both in by_class.values())
    matching.events.sort()
    matching.detections = sorted(
        one
        for one in matching.detections
        if not (one.false_alarm and points[bisect_left(points, one.onset)] <= one.offset)
    )
    matching.hours = (seconds - ignored.seconds_within(0, seconds)) / 3600
    return matching


def _match_class(events: Sequence[Timed], detections: Sequence[Scored], match: Match) -> Matching:
    if match == Match.segment:
        events = _segments(Detection(one.onset, one.offset, one.label, 1) for one in events)
        detections = _segments(detections)
    # Times break ties, so that the order of arrival changes nothing.
    events = sorted(events, key=lambda one: (one.onset, one.offset))
    detections = sorted(detections, key=lambda one: (-one.score, one.onset, one.offset))
    touched, cover = _touched(events, detections), _IntervalUnion(events)
    options = [
        _within_collar(events, detection)
        if match == Match.collar
        else [event for event in own if _iou(events[event], detection) >= MIN_IOU - _SLACK]
        for detection, own in zip(detections, touched, strict=True)
    ]
    partners: dict[int, int] = {}
    matched_at: dict[int, float] = {}
    first_hits: dict[int, Scored] = {}
    outcomes = []
    for index, one in enumerate(detections):
        if (gained := _augment(index, options, partners)) is not None:
            matched_at[gained] = one.score
        inside = cover.seconds_within(one.onset, one.offset)
        is_false_alarm = gained is None and (
            not inside or 2 * inside < one.offset - one.onset - _SLACK
        )
        for event in (
            [] if is_false_alarm else touched[index] + ([] if gained is None else [gained])
        ):
            first_hits.setdefault(event, one)
        outcomes.append(
            DetectionOutcome(
                one.onset, one.offset, one.label, one.score, gained is not None, is_false_alarm
            )
        )
    event_outcomes = [
        EventOutcome(
            *(event.onset, event.offset, event.label, matched_at.get(index, NEVER)),
            first_hits[index].score if index in first_hits else NEVER,
            first_hits[index].onset - event.onset if index in first_hits else np.nan,
        )
        for index, event in enumerate(events)
    ]
    return Matching(event_outcomes, outcomes)


def _segments(spans: Iterable[Scored]) -> list[Detection]:
    """Each second that any of one class's `spans` reaches into, with the highest score there."""
    surest = {
        second: Detection(second, second + 1, one.label, one.score)
        for one in sorted(spans, key=lambda one: one.score)
        for second in range(math.floor(one.onset), math.ceil(one.offset))
    }
    return list(surest.values())


def _within_collar(events: Sequence[Timed], detection: Timed) -> list[int]:
    """`events` are by onset. A long one's offset has a wider collar."""
    first, last = (
        bisect_left(events, detection.onset + reach, key=lambda one: one.onset)
        for reach in (-2 * _COLLAR_SECONDS, 2 * _COLLAR_SECONDS)
    )
    return [
        at
        for at, one in enumerate(events[first:last], first)
        if abs(one.onset - detection.onset) <= _COLLAR_SECONDS
        and abs(one.offset - detection.offset)
        <= max(_COLLAR_SECONDS, _COLLAR_FRACTION * (one.offset - one.onset))
    ]


def _touched(events: Sequence[Timed], detections: Sequence[Timed]) -> list[list[int]]:
    """The events that each detection overlaps, from one sweep through time."""
    sides = (events, detections)
    onsets = sorted((one.onset, side, at) for side in (0, 1) for at, one in enumerate(sides[side]))
    sounding: list[list[int]] = [[], []]
    touched: list[list[int]] = [[] for _ in detections]
    for onset, side, at in onsets:
        other = 1 - side
        sounding[other] = [one for one in sounding[other] if sides[other][one].offset > onset]
        for one in sounding[other]:
            touched[at if side else one].append(one if side else at)
        sounding[side].append(at)
    return touched


def _augment(detection: int, options: Sequence[list[int]], partners: dict[int, int]) -> int | None:
    """One augmenting path of bipartite matching. Returns the event newly matched, if any.

    `options` has the events that each detection may match, and `partners` each event's detection.
    """
    came_from: dict[int, tuple[int, int | None]] = {}
    queue: list[tuple[int, int | None]] = [(detection, None)]  # a detection, and the event it holds
    for seeker, held in queue:
        for event in options[seeker]:
            if event in came_from:
                continue
            came_from[event] = seeker, held
            if event not in partners:
                step: int | None = event
                while step is not None:
                    partners[step], step = came_from[step]
                return event
            queue.append((partners[event], event))
    return None


def _iou(one: Timed, other: Timed) -> float:
    intersection = min(one.offset, other.offset) - max(one.onset, other.onset)
    return intersection / (max(one.offset, other.offset) - min(one.onset, other.onset) or 1.0)


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


class _IntervalUnion:
    """The union of some spans of time."""

    def __init__(self, spans: Iterable[Timed]) -> None:
        self._onsets, self._offsets, self._before = [-np.inf], [-np.inf], [0.0]
        total = 0.0
        for onset, offset in sorted((one.onset, one.offset) for one in spans):
            if onset > self._offsets[-1]:
                self._onsets.append(onset)
                self._offsets.append(onset)
                self._before.append(total)
            total += max(0.0, offset - self._offsets[-1])
            self._offsets[-1] = max(self._offsets[-1], offset)

    def holds(self, time: float) -> bool:
        return time < self._offsets[bisect_left(self._onsets, time + _SLACK) - 1]

    def seconds_within(self, onset: float, offset: float) -> float:
        return self._until(offset) - self._until(onset)

    def _until(self, time: float) -> float:
        at = bisect_left(self._onsets, time) - 1
        return self._before[at] + min(time, self._offsets[at]) - self._onsets[at] if at else 0.0


@dataclass(frozen=True)
class EventTally:
    """A unit is what a resample takes or leaves whole, such as a recording."""

    units: Counts  # each an array over the units
    weights: Array  # (units, 1 + resamples)
    sources: int  # how many independent groups the events come from
    onset_errors: Array  # of each event that was found, in seconds
    onset_units: Array  # the unit of each of those
    others: int | None = None  # clips of other classes that were laid in scenes

    def precision(self) -> Estimate:
        return Estimate.proportion(self._resampled.precision, self.sources)

    def recall(self) -> Estimate:
        return Estimate.proportion(self._resampled.recall, self.sources)

    def f1(self) -> Estimate:
        return Estimate.proportion(self._resampled.f1, self.sources)

    def found(self) -> Estimate:
        return Estimate.proportion(self._resampled.found, self.sources)

    def false_alarms_per_hour(self) -> Estimate:
        counts = self._resampled
        return Estimate.rate(counts.false_alarms_per_hour, counts.false_alarms[0], counts.hours[0])

    def hours(self) -> Estimate:
        return Estimate(self._resampled.hours[:1])

    def others_per_hour(self) -> Estimate:
        return Estimate(
            (np.nan if self.others is None else self.others) / self._resampled.hours[:1]
        )

    def onset_error(self) -> Estimate:
        """The median distance from the true onset."""
        if not len(self.onset_errors):
            return Estimate(np.full(self.weights.shape[1], np.nan))
        order = np.argsort(np.abs(self.onset_errors))
        totals = np.cumsum(self.weights[self.onset_units[order]], axis=0)
        medians = np.abs(self.onset_errors[order])[np.argmax(totals >= totals[-1] / 2, axis=0)]
        return Estimate(np.where(totals[-1] > 0, medians, np.nan))

    @cached_property
    def _resampled(self) -> Counts:
        return Counts._make(np.array(self.units, float) @ self.weights)
