"""Notifications through Apprise. Each service has a thread, so a slow one delays nothing else."""

import json
import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from queue import Empty, Queue, ShutDown
from threading import Event, Lock, Thread

lazy from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
lazy from apprise.attachment.memory import AttachMemory

from earmark.errors import EarmarkError
from earmark.messages import counted, warn
from earmark.watching.addresses import from_environment
from earmark.watching.notices import Notice

RETRY_SECONDS = 15 * 60
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 30
_MOST_WAITING = 200
_CLOSING_SECONDS = 5
_OUTAGES_AN_HOUR = 3  # that people are told of at once, for each source
_MENTION = re.compile(r"(?<=@)(?=everyone|here|channel|all\b)|(?<=<)(?=[@!])")


class Service:
    """A broker gets every line as JSON. Any other service is a person's, and gets sentences."""

    def __init__(self, number: int, url: str) -> None:
        self._url = from_environment(url, what := f"--notify number {number}")
        if (plugin := self._plugin()) is None or getattr(plugin, "topics", None) == []:
            raise EarmarkError(
                f"{what} is no URL that Apprise can use. Write it as ntfy://TOPIC or "
                "mqtt://HOST/TOPIC, or as Apprise's list of services shows."
            )
        self.is_broker = plugin.protocol == "mqtt"
        self.name = f"{what} ({plugin.service_name})"  # any part of the URL may be a secret

    def send(self, notice: Notice, with_sound: bool = True) -> bool:
        try:
            plugin = self._plugin()  # afresh, so that no broken connection is kept
            assert plugin is not None
            if self.is_broker:
                vars(plugin)["qos"] = max(1, vars(plugin)["qos"])  # at 0, a loss goes unseen
                return plugin.notify(body=json.dumps(notice.line()))
            sound = with_sound and plugin.attachment_support and notice.wav
            return plugin.notify(
                title="earmark",
                body=_MENTION.sub("\N{ZERO WIDTH SPACE}", " ".join(notice.sentence().split())),
                body_format=NotifyFormat.TEXT,
                notify_type=NotifyType.INFO
                if notice.kind in ("up", "test")
                else NotifyType.WARNING,
                attach=AttachMemory(sound, "sound.wav") if sound else None,
            )
        except Exception:  # its text might quote the URL
            return False

    def _plugin(self) -> NotifyBase | None:
        # Without images, which the phone would fetch from elsewhere.
        asset = AppriseAsset(
            app_id="earmark", http_redirects=False, image_url_mask="", image_url_logo=""
        )
        return Apprise.instantiate(self._url, asset)


class Outbox:
    """One service's notifications, sent in order and retried."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._waiting: Queue[tuple[Notice, float]] = Queue()
        self._closing, self._is_failing = Event(), False
        self._thread = Thread(target=self._deliver_all, daemon=True)
        self._thread.start()

    def put(self, notice: Notice) -> None:
        if notice.kind == "heartbeat" and self._is_failing and self._waiting.unfinished_tasks:
            return
        with suppress(Empty):
            if self._waiting.qsize() >= _MOST_WAITING:  # new alerts matter more than old ones
                self._report_lost(self._waiting.get_nowait()[0])
                self._waiting.task_done()
        self._waiting.put((notice, time.monotonic() + RETRY_SECONDS))

    def close(self) -> None:
        """What is waiting gets one more attempt."""
        self._closing.set()
        self._waiting.shutdown()

    def wait_until(self, deadline: float) -> None:
        self._thread.join(max(0.0, deadline - time.monotonic()))
        if left := self._waiting.unfinished_tasks:
            warn(f"{self.service.name} did not answer in time. Lost: {counted(left, 'message')}.")

    def _deliver_all(self) -> None:
        with suppress(ShutDown):
            while True:
                notice, deadline = self._waiting.get()
                if not self._deliver(notice, deadline) and notice.kind != "heartbeat":
                    self._report_lost(notice)
                self._waiting.task_done()

    def _deliver(self, notice: Notice, deadline: float) -> bool:
        for attempt in count():
            is_last = self._closing.is_set() or time.monotonic() > deadline
            # Some servers refuse attachments, and the words matter more.
            may_drop_sound = (attempt or is_last) and notice.event and not self.service.is_broker
            if self.service.send(notice) or (may_drop_sound and self.service.send(notice, False)):
                self._is_failing = False
                return True
            if not self._is_failing:
                warn(f"{self.service.name} is failing. Check its address and password with --test.")
            self._is_failing = True
            if is_last or notice.kind == "heartbeat":
                break
            self._closing.wait(min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE))
        return False

    def _report_lost(self, notice: Notice) -> None:
        warn(f"{self.service.name} never got this, so it is lost: {json.dumps(notice.line())}")


class Outages:
    """Which changes of a source people are told of. One that keeps failing must not flood them."""

    def __init__(self) -> None:
        self._latest: Notice | None = None
        self._told = "up"
        self._downs = deque([-float("inf")] * _OUTAGES_AN_HOUR, _OUTAGES_AN_HOUR)

    def news(self, notice: Notice, at: float) -> Notice | None:
        """After too many outages the last word stays `down`, until a later heartbeat."""
        if notice.kind != "heartbeat":
            self._latest = notice
        if not self._latest or self._latest.kind == self._told:
            return None
        if self._latest.kind == "down":
            self._downs.append(at)
        elif at - self._downs[0] < 3600:
            return None
        self._told = self._latest.kind
        return self._latest


class Notifier:
    def __init__(self, services: Sequence[Service]) -> None:
        self._outboxes = [Outbox(service) for service in services]
        self._outages: dict[str, Outages] = {}
        self._lock = Lock()

    def put(self, notice: Notice) -> None:
        with self._lock:
            if notice.event:
                for_people = notice if notice.kind == "start" else None
            else:
                outages = self._outages.setdefault(notice.source, Outages())
                for_people = outages.news(notice, time.monotonic())
            for outbox in self._outboxes:
                if wanted := notice if outbox.service.is_broker else for_people:
                    outbox.put(wanted)

    def close(self) -> None:
        deadline = time.monotonic() + _CLOSING_SECONDS
        for outbox in self._outboxes:
            outbox.close()
        for outbox in self._outboxes:
            outbox.wait_until(deadline)
