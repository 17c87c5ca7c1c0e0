"""The one search: from sources to an ordered stream of findings, for every verb and page.

A recording gives `Began`, then its candidates and events as they are found, then `Ended`. A problem
is an `EarmarkError` in its place in that order, and is not raised. The number of cores changes
nothing in the stream.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.clock import Clock, LiveClock, recorder_stamp
from earmark.audio.reader import Dropout, RecordingReader
from earmark.audio.recording import Recording
from earmark.audio.sources import Source, Sources, cores_for
from earmark.audio.stopping import Stop
from earmark.audio.stream import regroup
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import ONE_CORE, Cores

# A recording within both limits goes whole to one core. A longer one is shared among them all.
_SHORT_BYTES, _SHORT_SAMPLES = 2**24, 300 * SAMPLE_RATE
_SOUND = SAMPLE_RATE
_MAX_BOUT_SIGNAL = 60 * SAMPLE_RATE  # a bout may go on for hours


class Began(NamedTuple):
    name: str  # as the user gave it
    title: str  # for messages
    file: Path | None  # if it can be read again
    start: datetime | None  # a live stream's is not known yet


class Candidate(NamedTuple):
    """All that the finder scores, one by one, whether or not it is then reported."""

    event: Event
    margin: float  # over its class's threshold; a near miss's is negative


class Opened(NamedTuple):
    """A bout's first event, or a glimpse of it. The whole bout follows as an `Event`."""

    event: Event


class Settled(NamedTuple):
    """No sound that is yet to be glimpsed or reported began before this."""

    seconds: float


class Sound(NamedTuple):
    """The recording's next second as heard, once the search has reached it."""

    signal: Signal


class Ended(NamedTuple):
    start: datetime | None
    seconds: float
    usable_seconds: float
    dropouts: list[Dropout]


type Finding = Began | Candidate | Opened | Event | Settled | Sound | Ended | EarmarkError


@dataclass(frozen=True)
class Search:
    model: Model
    merge_gap: float | None = None  # seconds, up to which events of a class are joined
    channel: int | None = None  # counted from 1, in place of the mix
    start: datetime | None = None  # in place of the recorder's stamp or the live clock
    needs_clock: bool = False  # then a recording without a start is a problem
    with_sound: bool = False
    early: bool = False  # adds `Opened` and `Settled`, for alerts; it needs a merge gap

    def findings(self, sources: Sources, stop: Stop | None = None) -> Generator[Finding]:
        """`stop` ends a live stream as its end would. In files, what it leaves out is a problem."""
        searched = 0.0
        for one in self._of_sources(sources, stop or Stop()):
            yield replace(one, searched_before=searched) if isinstance(one, Event) else one
            if isinstance(one, Ended):
                searched += one.seconds

    def of_recording(self, name: str, recording: Recording) -> Iterator[Finding]:
        """For a caller that opens its own streams and keeps their time. It uses one core."""
        reader = RecordingReader(name, recording, self.channel, hearing=self.model.hearing)
        began = Began(name, name, None, None)
        return self._found(began, Clock(None), reader, reader.until_stall, ONE_CORE)

    def warm_up(self) -> None:
        """Compile and load now, so that a live stream's first event is not late."""
        self.model.probabilities([self.model.features(np.ones(SAMPLE_RATE, np.float32))])

    def _of_sources(self, sources: Sources, stop: Stop) -> Iterator[Finding]:
        with cores_for(sources) as (cores, batch):
            jobs = ((one, one if cores.reads_ahead and _is_small(one) else None) for one in sources)
            for source, found in cores.map(self._if_short, jobs, 1 if self.with_sound else batch):
                if isinstance(source, EarmarkError):
                    yield source
                elif stop.requested and not source.live:
                    stop.cut_short = True
                    yield EarmarkError(
                        f"stopped before {source.title}. Search it, and those after it, again."
                    )
                    return
                else:
                    yield from found or self._streamed(source, cores, stop)

    def _streamed(self, source: Source, cores: Cores, stop: Stop) -> Iterator[Finding]:
        if source.live:
            self.warm_up()
        for one in source.read(self.model.hearing, self.channel, stop):
            yield from (
                [one]
                if isinstance(one, EarmarkError)
                else self._found(*self._beginning(source, one), one, one.until_stall, cores)
            )

    def _if_short(self, source: Source | EarmarkError) -> list[Finding] | None:
        assert isinstance(source, Source)
        found: list[Finding] = []
        for one in source.read(self.model.hearing, self.channel):
            if isinstance(one, EarmarkError):
                found.append(one)
                continue
            blocks = list(islice(regroup(one, _SHORT_SAMPLES), 1))
            if sum(map(len, blocks)) == _SHORT_SAMPLES:
                return None
            found += self._found(*self._beginning(source, one), one, blocks.copy, ONE_CORE)
        return found

    def _found(
        self,
        began: Began,
        clock: Clock,
        reader: RecordingReader,
        blocks: Callable[[], Iterable[Signal]],
        cores: Cores,
    ) -> Iterator[Finding]:
        """`blocks` gives the audio up to its end or a stall, which then ends every event too."""
        yield began
        hearing, origin = self.model.hearing, 0.0
        unsent, slowdown = _Unsent(hearing.slowdown), hearing.slowdown

        def placed(event: Event) -> Event:
            return replace(event, path=began.name, time=clock.at(event.onset), hearing=hearing)

        while True:
            bouts = _Bouts(self.merge_gap)
            audio = clock.tap(unsent.tap(blocks()) if self.with_sound else blocks())
            for one in self.model.finder.search(self.model, audio, cores, self.early):
                if not isinstance(one, Event):
                    yield from unsent.until(watermark := origin + one / slowdown)
                    yield from map(placed, bouts.ended_before(watermark))
                    if self.early:
                        yield Settled(watermark)
                    continue
                onset, offset = (origin + time / slowdown for time in (one.onset, one.offset))
                one = replace(one, onset=onset, offset=offset)
                yield from unsent.until(one.offset)
                yield Candidate(placed(one), margin := one.score - self.model.threshold(one.label))
                if margin >= 0:
                    opens = bouts.would_open(one)
                    yield from map(placed, bouts.add(one))
                    if opens and self.early:
                        yield Opened(placed(one))
            yield from map(placed, bouts.ended_before(np.inf))
            if not reader.stalled:
                break
            origin = reader.seconds
        yield from unsent.rest()
        yield Ended(clock.start, reader.seconds, reader.usable_seconds, reader.dropouts)
        if self.needs_clock and reader.seconds and not clock.start:
            remedy = "so its events have no time of day. Give its start with --start."
            yield EarmarkError(f"{began.title}: {clock.why_unknown}, {remedy}")

    def _beginning(self, source: Source, reader: RecordingReader) -> tuple[Began, Clock]:
        clock: Clock
        if self.start is None and source.live:
            clock = LiveClock(
                self.needs_clock, lambda: reader.stalled, rate=self.model.hearing.rate
            )
        else:
            clock = Clock(self.start or (recorder_stamp(source.file) if source.file else None))
        return Began(source.name, source.title, source.file, clock.start), clock


def naming_twins(findings: Iterable[Finding], tell: Callable[[str], None]) -> Iterator[Finding]:
    """Parts of a split recording may all carry its start."""
    firsts: dict[tuple[Path, datetime], Path] = {}
    for one in findings:
        if isinstance(one, Began) and one.file and one.start:
            first = firsts.setdefault((one.file.parent, one.start), one.file)
            if first != one.file:
                tell(
                    f"{first} and {one.file} claim the same start, {one.start.isoformat()}. "
                    "If one follows the other, put its own in its name."
                )
        yield one


def _is_small(source: Source | EarmarkError) -> bool:
    return isinstance(source, Source) and source.size <= _SHORT_BYTES


class _Unsent:
    """Holds audio that the finder has read ahead, so that a consumer gets it in step."""

    def __init__(self, slowdown: float) -> None:
        self._slowdown = slowdown
        self._seconds: deque[Signal] = deque()
        self._rest = np.zeros(0, np.float32)
        self._sent = 0

    def tap(self, blocks: Iterable[Signal]) -> Iterator[Signal]:
        for block in blocks:
            joined = np.concatenate([self._rest, block])
            *whole, self._rest = np.split(joined, range(_SOUND, len(joined), _SOUND))
            self._seconds += whole
            yield block

    def rest(self) -> Iterator[Sound]:
        return map(Sound, filter(len, [*self._seconds, self._rest]))

    def until(self, seconds: float) -> Iterator[Sound]:
        while self._seconds and self._sent + 1 < seconds * self._slowdown:
            self._sent += 1
            yield Sound(self._seconds.popleft())


class _Bouts:
    """Joins a class's events at most `gap` seconds apart. A bout has its surest event's score."""

    def __init__(self, gap: float | None) -> None:
        self._gap = gap
        self._open: dict[str, Event] = {}

    def add(self, event: Event) -> list[Event]:
        """The bouts that it shows to be over."""
        if self._gap is None:
            return [event]
        bout = self._open.get(event.label)
        over = [self._open.pop(event.label)] if bout and self._is_over(bout, event.onset) else []
        self._open[event.label] = _joined(bout, event) if bout and not over else event
        return over

    def would_open(self, event: Event) -> bool:
        return event.label not in self._open or self._is_over(self._open[event.label], event.onset)

    def ended_before(self, watermark: float) -> list[Event]:
        """So a live stream's bout is reported without waiting for the next."""
        over = [label for label, bout in self._open.items() if self._is_over(bout, watermark)]
        return [self._open.pop(label) for label in over]

    def _is_over(self, bout: Event, now: float) -> bool:
        return now == np.inf or bout.offset + (self._gap or 0) < now


def merged(events: Iterable[Event], gap: float | None) -> list[Event]:
    """One recording's events, joined as a search would join them."""
    bouts = _Bouts(gap)
    over = [*bouts.add(one) for one in sorted(events, key=lambda one: one.onset)]
    return over + bouts.ended_before(np.inf)


def _joined(bout: Event, event: Event) -> Event:
    """A glimpse's score and sound count only while the bout has no other."""
    if bout.is_glimpse:
        kept = event
    elif event.is_glimpse:
        kept = bout
    else:
        has_room = len(bout.signal) < _MAX_BOUT_SIGNAL
        signal = np.concatenate([bout.signal, event.signal]) if has_room else bout.signal
        kept = replace(bout, score=max(bout.score, event.score), signal=signal)
    return replace(kept, onset=min(bout.onset, event.onset), offset=max(bout.offset, event.offset))
