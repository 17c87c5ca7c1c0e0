"""What a detector reports."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from earmark.arrays import Signal


@dataclass(frozen=True)
class Event:
    onset: float  # seconds
    offset: float
    label: str
    score: float  # the label's probability
    signal: Signal = field(repr=False, compare=False)  # what the model heard, at 16 kHz
    path: str = ""


class Detector(Protocol):
    def detect(self, blocks: Iterable[Signal]) -> Iterator[Event]: ...


def events(model: Detector, blocks: Iterable[Signal]) -> Iterator[Event]:
    return model.detect(blocks)
