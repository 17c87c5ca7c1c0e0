"""From segments to labelled events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from earmark.arrays import Signal
from earmark.audio.levels import strip_silence
from earmark.detection.segmenter import segments
from earmark.model.model import DEFAULT_THRESHOLD, Model


@dataclass(frozen=True)
class Event:
    onset: float  # seconds
    offset: float
    label: str
    score: float  # the label's probability
    signal: Signal = field(repr=False, compare=False)  # what the model heard, at 16 kHz
    path: str = ""


def candidates(model: Model, blocks: Iterable[Signal]) -> Iterator[Event]:
    """Every segment, under the likeliest label that is not background."""
    eligible = np.array([label not in model.background for label in model.classes])
    for onset, offset, signal in segments(blocks):
        trimmed = strip_silence(signal)
        probabilities = model.probabilities([model.features(trimmed - trimmed.mean())])[0]
        best = int(np.argmax(probabilities * eligible))
        yield Event(onset, offset, model.classes[best], float(probabilities[best]), signal)


def events(model: Model, blocks: Iterable[Signal]) -> Iterator[Event]:
    """The candidates that reach their class's threshold, each reported once."""
    reported_until: dict[str, float] = {}
    for event in candidates(model, blocks):
        # A long sound comes after any short one inside it, which may have been the same sound.
        if event.score >= model.threshold(event.label) and event.onset >= reported_until.get(
            event.label, 0
        ):
            reported_until[event.label] = event.offset
            yield event


def budgeted_thresholds(model: Model, scores: Sequence[float], allowed: int) -> dict[str, float]:
    """Thresholds that pass at most `allowed` of the false candidates with these `scores`.

    A recording too short to allow even one says nothing in favour of lowering a threshold.
    """
    ranked = sorted(scores, reverse=True)
    cut = ranked[allowed] if len(ranked) > allowed else 0.0
    cut += 1e-4 * (1 - cut) + 1e-12  # clear of rounding, which differs between machines
    return {
        label: max(cut, DEFAULT_THRESHOLD if allowed else model.threshold(label))
        for label in model.classes
    }
