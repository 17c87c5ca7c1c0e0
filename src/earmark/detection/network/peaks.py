"""From the network's activity, frame by frame, to the cores of events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array

_FAINTEST = 0.12  # activity below this proposes nothing
_LEAST_RISE = 0.2  # out of a high valley, where doubling is impossible


class Core(NamedTuple):
    target: int  # the class
    start: int  # frames from the start of the stream
    end: int
    activities: Array  # each class's mean over those frames
    continues: bool  # an earlier core, which was cut for its length
    goes_on: bool


@dataclass
class _Peak:
    continues: bool = False
    peak: float = 0.0
    frames: list[list[float]] = field(default_factory=list)


class PeakPicker:
    """A core is a hill of one class's activity, from half of its peak to half of its peak.

    No threshold plays a part, so none can move an event.
    """

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._now = 0
        self._open: dict[int, _Peak] = {}
        self._valleys: dict[int, float] = {}  # the lowest activity since a class's last hill

    def advance(self, activity: Array) -> Iterator[Core]:
        """The cores that end within these frames, which are shaped (frames, classes)."""
        first, self._now = self._now, self._now + len(activity)
        stirring = activity >= _FAINTEST / 2
        targets = sorted(
            {*np.flatnonzero(stirring.any(axis=0)).tolist(), *self._open, *self._valleys}
        )
        # One quiet frame ends every hill, so the quiet frames after it can be skipped.
        busy = np.asarray(stirring.any(axis=1))
        busy[1:], busy[:1] = busy[1:] | busy[:-1], True
        for now, frame in zip(
            (first + np.flatnonzero(busy)).tolist(), activity[busy].tolist(), strict=True
        ):
            for target in targets:
                level = frame[target]
                if hill := self._open.get(target):
                    fallen = level < max(hill.peak, _FAINTEST) / 2
                    if fallen or len(hill.frames) == self._longest:
                        yield self._close(target, now, goes_on=not fallen)
                        self._valleys[target] = level
                        if fallen:
                            continue
                        hill = self._open[target] = _Peak(continues=True)
                elif self._rises(target, level):
                    hill = self._open[target] = _Peak()
                else:
                    continue
                hill.frames.append(frame)
                hill.peak = max(hill.peak, level)

    @property
    def earliest(self) -> int:
        """The first frame that a core still to come may hold."""
        return self._now - max((len(hill.frames) for hill in self._open.values()), default=0)

    def finish(self) -> list[Core]:
        return [self._close(target, self._now, goes_on=False) for target in sorted(self._open)]

    def _rises(self, target: int, level: float) -> bool:
        valley = min(self._valleys.pop(target, 0.0), level)
        if level >= max(_FAINTEST, valley + min(valley, _LEAST_RISE)):
            return True
        if valley > _FAINTEST / 2:
            self._valleys[target] = valley
        return False

    def _close(self, target: int, now: int, goes_on: bool) -> Core:
        hill = self._open.pop(target)
        frames = np.array(hill.frames)
        first = int(np.argmax(frames[:, target] >= hill.peak / 2))
        frames, continues = frames[first:], hill.continues and not first
        return Core(target, now - len(frames), now, frames.mean(axis=0), continues, goes_on)
