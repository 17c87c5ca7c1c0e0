"""Joining events of one class that follow each other closely."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.detection.events import Event

_LONGEST_SIGNAL = 60 * SAMPLE_RATE  # a bout may go on for hours


def bouts(found: Iterable[Event | float], gap: float) -> Iterator[Event]:
    """Join events at most `gap` seconds apart. A bout has the score of its surest event.

    A number in `found` says that no later event begins before that time, so that a live stream's
    bout is reported without waiting for the next.
    """
    open_bouts: dict[str, Event] = {}
    for one in found:
        now = one.onset if isinstance(one, Event) else one
        for label, bout in list(open_bouts.items()):
            if bout.offset + gap < now and (not isinstance(one, Event) or one.label == label):
                yield open_bouts.pop(label)
        if isinstance(one, Event):
            before = open_bouts.get(one.label)
            open_bouts[one.label] = _joined(before, one) if before else one
    yield from open_bouts.values()


def _joined(bout: Event, event: Event) -> Event:
    signal = bout.signal
    if len(signal) < _LONGEST_SIGNAL:
        signal = np.concatenate([signal, event.signal])
    return replace(
        bout,
        onset=min(bout.onset, event.onset),
        offset=max(bout.offset, event.offset),
        score=max(bout.score, event.score),
        signal=signal,
    )
