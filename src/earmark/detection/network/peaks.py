"""Peak picking: from the network's activity, frame by frame, to the cores of events."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array

_MIN_ACTIVITY = 0.12  # activity below this proposes nothing
_MIN_RISE = 0.2  # a peak begins at twice the valley before it, or this far above it
_DIP_FRACTION = 0.1  # of a peak's length so far


class Core(NamedTuple):
    target: int  # the class
    start: int  # frames from the start of the stream
    end: int
    activities: Array  # (classes,): the mean over those frames
    continues: bool  # it carries on from a core that was cut
    is_cut: bool  # at the longest allowed length, with its peak still going
    is_glimpse: bool = False  # it is not over, and will come again


@dataclass
class _Peak:
    continues: bool = False
    height: float = 0.0
    frames: list[list[float]] = field(default_factory=list)
    first: int = 0  # the earliest of those that reaches half its height
    fallen: int = 0  # how many of the last frames lie below half its height


class PeakPicker:
    """A core is a peak in one class's activity, at its full width at half maximum.

    No detection threshold plays a part, so none can move an event. A peak outlasts a dip that is
    short beside its own length. `longest` and `dip`, the longest such dip, are in frames.
    A core is also given before its end, whenever `glimpse_is_due` for its frames so far.
    """

    def __init__(
        self, longest: int, dip: int = 0, glimpse_is_due: Callable[[int], bool] | None = None
    ) -> None:
        self._longest, self._dip, self._glimpse_is_due = longest, dip, glimpse_is_due
        self._now = 0
        self._open: dict[int, _Peak] = {}
        self._valleys: dict[int, float] = {}  # the lowest activity since a class's last peak

    def advance(self, activity: Array) -> Iterator[Core]:
        """The cores that end within these frames, which are shaped (frames, classes)."""
        first, self._now = self._now, self._now + len(activity)
        active = activity >= _MIN_ACTIVITY
        targets = sorted(
            {*np.flatnonzero(active.any(axis=0)).tolist(), *self._open, *self._valleys}
        )
        for at, is_active in enumerate(active.any(axis=1).tolist()):
            if is_active or self._open or self._valleys:
                frame = activity[at].tolist()
                for target in targets:
                    if core := self._hear(target, frame, first + at):
                        yield core

    def _hear(self, target: int, frame: list[float], now: int) -> Core | None:
        level, peak, ended = frame[target], self._open.get(target), None
        if peak is None:
            if not self._rises(target, level):
                return None
            peak = self._open[target] = _Peak()
        elif level < max(peak.height, _MIN_ACTIVITY) / 2:
            length = self._longest if peak.continues else len(peak.frames) - peak.fallen
            if peak.fallen >= min(self._dip, int(_DIP_FRACTION * length)):
                self._valleys[target] = level
                return self._close(target, now, is_cut=False)
            peak.fallen += 1
        else:
            peak.fallen = 0
            if len(peak.frames) >= self._longest:
                ended = self._close(target, now, is_cut=True)
                peak = self._open[target] = _Peak(continues=True)
        peak.frames.append(frame)
        peak.height = max(peak.height, level)
        while peak.frames[peak.first][target] < peak.height / 2:
            peak.first += 1
        if (
            not ended
            and self._glimpse_is_due
            and self._glimpse_is_due(len(peak.frames) - peak.first)
        ):
            return _core(target, peak, now + 1, is_cut=False)._replace(is_glimpse=True)
        return ended

    @property
    def earliest(self) -> int:
        """The first frame that a core still to come may hold."""
        return self._now - max((len(peak.frames) for peak in self._open.values()), default=0)

    def finish(self) -> list[Core]:
        return [self._close(target, self._now, is_cut=False) for target in sorted(self._open)]

    def _rises(self, target: int, level: float) -> bool:
        valley = min(self._valleys.pop(target, 0.0), level)
        if level >= max(_MIN_ACTIVITY, valley + min(valley, _MIN_RISE)):
            return True
        if valley > _MIN_ACTIVITY / 2:
            self._valleys[target] = valley
        return False

    def _close(self, target: int, now: int, is_cut: bool) -> Core:
        return _core(target, self._open.pop(target), now, is_cut)


def _core(target: int, peak: _Peak, now: int, is_cut: bool) -> Core:
    frames = np.array(peak.frames[peak.first : len(peak.frames) - peak.fallen])
    now, continues = now - peak.fallen, peak.continues and not peak.first
    return Core(target, now - len(frames), now, frames.mean(axis=0), continues, is_cut)
