"""Short sounds with their spectrograms, encoded for a page."""

from dataclasses import dataclass

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.review import media

LONGEST_SECONDS = 5


@dataclass(frozen=True)
class Snippet:
    title: str
    detail: str
    sound: str  # a data URI, as is the spectrogram
    picture: str
    marked: tuple[float, float] | None = None  # the part that matters, as fractions of its length

    @classmethod
    def of(
        cls, signal: Signal, title: str, detail: str = "", marked: tuple[float, float] | None = None
    ) -> "Snippet":
        """`marked` is in seconds here."""
        seconds = len(signal) / SAMPLE_RATE
        fractions = marked and (max(0, marked[0] / seconds), min(1, marked[1] / seconds))
        return cls(title, detail, media.sound(signal), media.picture(signal), fractions)
