"""One source's feed through the search: its bouts, and whether it can be heard at all."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from queue import Empty, ShutDown
from threading import RLock
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.audio.recording import Recording
from earmark.detection.finder import Event
from earmark.messages import warn
from earmark.search import Opened, Search, Settled
from earmark.watching.addresses import DEAF_SECONDS
from earmark.watching.feed import Arrival, Feed, Lost
from earmark.watching.notices import Notice, NoticeKind, now

LATE_SECONDS, HOPELESS_SECONDS = 5, 30
_TICK_SECONDS = 1
_HELD_UP_SECONDS, _RUSH_SECONDS = 2, 0.5
_SOONEST_ALERT_SECONDS = 1.2  # after a long sound's onset: its first glimpse, and the look-ahead


class Listener:
    def __init__(self, name: str, feed: Feed, search: Search, tell: Callable[[Notice], None]):
        self._name, self._feed, self._search, self._tell = name, feed, search, tell
        self._is_up: bool | None = None
        self._behind = self._settled = 0.0
        self._open: dict[str, tuple[datetime, Event]] = {}  # how each label's bout began
        self._telling = RLock()  # or a stale heartbeat could follow a change
        self._waiting: Arrival | Lost | None = None

    def beat(self) -> None:
        with self._telling:
            self._say("heartbeat", now(), up=bool(self._is_up), behind=round(self._behind, 1))

    def listen(self) -> None:
        """Until the feed shuts down."""
        with suppress(ShutDown):
            while True:
                first = self._next()
                if isinstance(first, Arrival):
                    self._search_from(first)
                else:
                    self._set(up=False, reason=first.reason)

    def _search_from(self, first: Arrival) -> None:
        """A break in the audio ends every bout, before it is reported itself."""
        self._settled = 0.0

        def time_at(seconds: float) -> datetime:
            return now() - timedelta(
                seconds=first.clock.age(first.position + seconds, time.monotonic())
            )

        form = first.format
        recording = Recording(form.rate, form.channels, self._blocks(first), form.eight_bit)
        try:
            for one in self._search.of_recording(self._name, recording):
                if isinstance(one, Settled):
                    self._settled = one.seconds
                elif isinstance(one, Opened):
                    self._open[one.event.label] = (began := time_at(one.event.onset)), one.event
                    self._say("start", began, one.event)
                elif isinstance(one, Event):
                    began, _ = self._open.pop(one.label)
                    self._say("end", max(time_at(one.offset), began), one)
        except Exception as error:  # to die unnoticed would be worse
            while self._open:
                self._say("end", now(), self._open.popitem()[1][1])
            self._set(up=False, reason=f"the search failed with {error!r}")
            time.sleep(_TICK_SECONDS)

    def _blocks(self, first: Arrival) -> Iterator[Array]:
        """A search costs mostly by the block, so audio is saved up while no alert can be due."""
        arrival: Arrival | Lost = first
        saved: list[Array] = []
        with suppress(ShutDown):
            while isinstance(arrival, Arrival):
                if not arrival.flat_seconds or self._is_up is None:
                    self._set(up=True)
                elif arrival.flat_seconds >= DEAF_SECONDS:
                    self._set(up=False, reason="no signal; the microphone is dead or muted")
                saved.append(arrival.block)
                end = arrival.position + len(arrival.block) / arrival.format.rate
                if end - first.position - self._settled >= _SOONEST_ALERT_SECONDS:
                    yield np.concatenate(saved)
                    saved.clear()
                before, arrival = arrival.at, self._next()
                if isinstance(arrival, Arrival) and arrival.at - before > _HELD_UP_SECONDS:
                    time.sleep(_RUSH_SECONDS)  # only the whole backlog tells how late it is
            self._waiting = arrival
        yield from saved

    def _next(self) -> Arrival | Lost:
        if waiting := self._waiting:
            self._waiting = None
            return waiting
        # Counted in ticks, so that a pause of our own is not taken for the source's.
        for _ in range(DEAF_SECONDS // _TICK_SECONDS):
            due, arrival = time.monotonic() + _TICK_SECONDS, None
            with suppress(Empty):
                arrival = self._feed.get(timeout=_TICK_SECONDS)
            if not self._feed.can_wait:
                self._note_delay(min(due, arrival.at) if isinstance(arrival, Arrival) else due)
            if self._behind > HOPELESS_SECONDS:
                self._skip_backlog()
                return Lost(f"the machine fell {self._behind:.0f} s behind, and skipped audio")
            if arrival:
                return arrival
        return Lost(f"no audio for {DEAF_SECONDS} s")

    def _note_delay(self, due: float) -> None:
        before, self._behind = self._behind, max(0.0, time.monotonic() - due)
        if before <= LATE_SECONDS < self._behind:
            warn(f"{self._name}: the machine is {self._behind:.0f} s behind, so alerts are late.")

    def _skip_backlog(self) -> None:
        for _ in range(self._feed.qsize()):
            self._feed.get()

    def _set(self, up: bool, reason: str = "") -> None:
        if up != self._is_up:
            self._is_up = up
            details = {} if up else {"reason": reason}
            self._say("up" if up else "down", now(), None, **details)

    def _say(
        self, kind: NoticeKind, at: datetime, event: Event | None = None, **details: Any
    ) -> None:
        with self._telling:
            sounding = sorted(self._open.copy())
            self._tell(Notice(kind, self._name, at, details | {"sounding": sounding}, event))
