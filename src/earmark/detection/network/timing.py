"""The time scales of a detector, which follow from how long its training events last."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.detection.network.architecture import HOPS_A_FRAME

_COARSE_HOP, _FINE_HOP = 256, 128
_BRIEF_SECONDS = 0.15  # a class with shorter events needs the fine hop
_TOUCHING_SECONDS, _TOUCHING_FRACTION = 0.1, 0.08
_MAX_SMOOTHING_SECONDS = 0.17
_TRIM_FRACTION, _LONGEST_TRIM_SECONDS = 0.2, 0.15
_LONGEST_CONTEXT_SECONDS = 0.3
_PIECE_SECONDS, _WHOLE_SECONDS = 10.0, 600.0
_LONGEST_DIP_SECONDS = 0.5


class Timing(NamedTuple):
    """Model files store these fields by name."""

    hop: int  # samples between spectra
    blend: float  # weight of the whole-event output in an activity; the core output has the rest
    smoothing: list[int]  # for each class, the frames that its activity is averaged over; odd
    usual: list[float]  # each class's median duration, in seconds
    longest: float  # seconds after which a peak that goes on is cut, so that its audio is at hand
    whole: float = 0.0  # seconds up to which those pieces are joined; format 2 joins none
    dip: float = 0.0  # seconds that a long event's activity may fall without ending it

    @classmethod
    def for_events(cls, durations: Sequence[Sequence[float]], gaps: Sequence[float]) -> Timing:
        """`durations` are by class, and `gaps` lie between annotated events of one class."""
        short, usual = np.array([np.quantile(own, (0.25, 0.5)) for own in durations]).T
        hop = _FINE_HOP if short.min() < _BRIEF_SECONDS else _COARSE_HOP
        # Cores tell touching events apart. Where events stand alone, whole ones are steadier.
        touching = sum(gap < _TOUCHING_SECONDS for gap in gaps) > _TOUCHING_FRACTION * len(gaps)
        blend, smoothing = (0.2, short / 3) if touching else (0.65, short / 2)
        frames = np.minimum(smoothing, _MAX_SMOOTHING_SECONDS) * SAMPLE_RATE / hop / HOPS_A_FRAME
        by_class = (frames.astype(int) | 1).tolist(), usual.round(3).tolist()
        # A dip must not be as long as the pauses that the annotator marked.
        dip = np.clip(np.quantile(gaps, 0.1) / 2 if gaps else np.inf, 0, _LONGEST_DIP_SECONDS)
        return cls(hop, blend, *by_class, _PIECE_SECONDS, _WHOLE_SECONDS, round(float(dip), 3))

    @property
    def frame(self) -> int:
        """Samples between the network's outputs."""
        return self.hop * HOPS_A_FRAME

    @property
    def context(self) -> float:
        """Seconds that the second stage is given on each side of an event."""
        return min(median(self.usual) / 3, _LONGEST_CONTEXT_SECONDS)

    def event_around(self, start: float, end: float) -> tuple[float, float]:
        """A core's onset and offset in seconds: the inverse of `core_of`, reduced by `blend`."""
        trim = min(_TRIM_FRACTION / (1 - 2 * _TRIM_FRACTION) * (end - start), _LONGEST_TRIM_SECONDS)
        return start - (1 - self.blend) * trim, end + (1 - self.blend) * trim


def core_of(onset: float, offset: float) -> tuple[float, float]:
    """An event's middle. Cores stay apart where their events touch."""
    trim = min(_TRIM_FRACTION * (offset - onset), _LONGEST_TRIM_SECONDS)
    return onset + trim, offset - trim
