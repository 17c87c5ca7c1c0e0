"""What a detector reports."""

from dataclasses import dataclass, field

from earmark.arrays import Signal


@dataclass(frozen=True)
class Event:
    onset: float  # seconds
    offset: float
    label: str
    score: float  # the label's probability
    signal: Signal = field(repr=False, compare=False)  # what the model scored, at 16 kHz
    path: str = ""
