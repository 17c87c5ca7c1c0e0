"""What `detect` yields, and the rows that are written of it."""

from dataclasses import dataclass
from datetime import datetime

from earmark.detection.events import Event


@dataclass(frozen=True)
class Detection(Event):
    time: datetime | None = None  # of day, at the onset
    searched_before: float = 0.0  # seconds, in the recordings that came before its own

    def cells(self) -> dict[str, str | float | None]:
        return {
            "path": self.path,
            "onset": round(self.onset, 3),
            "offset": round(self.offset, 3),
            "label": self.label,
            "score": round(self.score, 6),
            "time": self.time.isoformat(timespec="milliseconds") if self.time else None,
        }
