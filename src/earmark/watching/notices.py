"""What `watch` reports: a line for programs, and a sentence for people."""

import io
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from earmark.audio.export import write_audio
from earmark.detection.finder import Event

type NoticeKind = Literal["start", "end", "up", "down", "heartbeat", "test"]


def now() -> datetime:
    return datetime.now().astimezone()


@dataclass(frozen=True)
class Notice:
    kind: NoticeKind
    source: str
    time: datetime = field(default_factory=now)
    details: dict[str, Any] = field(default_factory=dict)
    event: Event | None = None

    def line(self) -> dict[str, Any]:
        time = self.time.isoformat(timespec="milliseconds")
        line: dict[str, Any] = {"kind": self.kind, "source": self.source, "time": time}
        if self.event:
            cells = self.event.cells()
            line |= {key: cells[key] for key in ("label", "score", "onset")}
            if self.kind == "end":
                line["offset"] = cells["offset"]
        return line | self.details

    def sentence(self) -> str:
        """It says when, since it may be delivered late."""
        when = f"{self.time:%H:%M:%S}"
        if self.event:
            return f"{self.source}: {self.event.label} at {when}, score {self.event.score:.2f}"
        if self.kind == "down":
            return f"{self.source} is down since {when}: {self.details['reason']}"
        return f"{self.source} is up since {when}" if self.kind == "up" else f"A test, at {when}"

    @cached_property
    def wav(self) -> bytes | None:
        if not self.event:
            return None
        write_audio(file := io.BytesIO(), self.event.signal, rate=self.event.hearing.rate)
        return file.getvalue()
