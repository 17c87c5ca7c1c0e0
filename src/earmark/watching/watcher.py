"""All sources side by side, with their clips, notifications and heartbeats."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import Full, Queue, ShutDown
from threading import Event, Thread
from typing import Any

from threadpoolctl import threadpool_limits

from earmark.audio.stopping import Stop
from earmark.messages import warn
from earmark.search import Search
from earmark.watching.addresses import Address
from earmark.watching.alert_clips import AlertClips
from earmark.watching.delivery import Notifier, Service
from earmark.watching.feed import Feed
from earmark.watching.listener import Listener
from earmark.watching.notices import Notice

HEARTBEAT_SECONDS = 60
_POLL_SECONDS = 0.25
_MOST_UNREAD = 10_000


class Watcher:
    """Its threads do all the work, so a reader that is slow to take lines delays no alert."""

    def __init__(self, search: Search, services: Sequence[Service], clips: AlertClips | None):
        self._search, self._clips = search, clips
        self._notifier = Notifier(services)
        self._unread: Queue[dict[str, Any]] = Queue(_MOST_UNREAD)
        self._abandoned = Event()

    def lines(self, addresses: Sequence[Address], stop: Stop) -> Generator[dict[str, Any]]:
        self._search.warm_up()
        with threadpool_limits(1):
            supervisor = Thread(target=self._supervise, args=(addresses, stop), daemon=True)
            supervisor.start()
            try:
                with suppress(ShutDown):
                    while True:
                        yield self._unread.get()
            finally:
                self._abandoned.set()
                supervisor.join()

    def _supervise(self, addresses: Sequence[Address], stop: Stop) -> None:
        try:
            self._listen(addresses, stop)
        finally:
            self._notifier.close()
            self._unread.shutdown()

    def _listen(self, addresses: Sequence[Address], stop: Stop) -> None:
        feeds = {address.name: Feed(address) for address in addresses}
        listeners = [Listener(name, feed, self._search, self._tell) for name, feed in feeds.items()]
        threads = [Thread(target=listener.listen, daemon=True) for listener in listeners]
        for thread in threads:
            thread.start()
        last_beat = time.monotonic()
        while any(map(Thread.is_alive, threads)) and not stop.requested:
            if self._abandoned.wait(_POLL_SECONDS):
                break
            if (since := time.monotonic() - last_beat) >= HEARTBEAT_SECONDS:
                last_beat += since - since % HEARTBEAT_SECONDS
                for listener in listeners:
                    listener.beat()
        for feed in feeds.values():
            feed.shutdown()
        for thread in threads:
            thread.join()

    def _tell(self, notice: Notice) -> None:
        if notice.event and self._clips and (clip := self._clips.save(notice)):
            notice = replace(notice, details=notice.details | {"clip": str(clip)})
        self._notifier.put(notice)
        try:
            self._unread.put_nowait(notice.line())
        except Full:
            warn(f"nothing reads the output, so a line of kind {notice.kind} is lost.")
