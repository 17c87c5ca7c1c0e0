"""Sounds to hear and see, encoded so that a page can hold them."""

from dataclasses import dataclass, field

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.report.formats import Table
from earmark.review import media

LONGEST_SECONDS = 5
MISTAKES_OF_A_KIND = 4


@dataclass(frozen=True)
class Exhibit:
    title: str
    detail: str
    sound: str  # a data URI, as is the spectrogram
    picture: str
    marked: tuple[float, float] | None = None  # the part that matters, as shares of its length

    @classmethod
    def of(
        cls, signal: Signal, title: str, detail: str = "", marked: tuple[float, float] | None = None
    ) -> "Exhibit":
        """`marked` is in seconds here."""
        seconds = len(signal) / SAMPLE_RATE
        shares = marked and (max(0, marked[0] / seconds), min(1, marked[1] / seconds))
        return cls(title, detail, media.sound(signal), media.picture(signal), shares)


@dataclass(frozen=True)
class Diagnosis:
    """Where an experiment's winner goes wrong."""

    finding: str
    mistakes: dict[str, list[Exhibit]]  # under their headings
    tables: list[Table] = field(default_factory=list)
    sounds: dict[str, str] = field(default_factory=dict)  # of figures, by their names
