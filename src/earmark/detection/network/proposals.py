"""The first stage: from a stream of audio to the spans in which the network finds a class."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.stream import cut
from earmark.detection.network.architecture import DELAY
from earmark.detection.network.logits import Logits, sigmoid
from earmark.detection.network.peaks import Core, PeakPicker
from earmark.detection.network.timing import Timing
from earmark.features.bands import STEP
from earmark.parallel import ONE_CORE, Cores

_MAX_FRAMES = 256  # at once; more would leave the processor's cache
_MIN_CANDIDATE_ACTIVITY = 0.25


class Proposal(NamedTuple):
    onset: float  # seconds
    offset: float
    target: int  # the class
    activities: Array  # (classes,): the network's mean outputs over the event's core, from 0 to 1
    signal: Signal  # with context on each side

    @property
    def is_candidate(self) -> bool:
        """Weaker proposals train the second stage, but are many and hardly ever pass it."""
        return bool(self.activities[self.target] >= _MIN_CANDIDATE_ACTIVITY)


class FrameNetwork(NamedTuple):
    """The trained first stage."""

    bank: Array  # mel filters
    weights: Sequence[Array]
    timing: Timing

    def propose(self, signal: Signal) -> list[Proposal]:
        return [one for one in Proposer(self).search([signal]) if isinstance(one, Proposal)]


class _Arrived(NamedTuple):
    samples: Signal
    last: bool


class Proposer:
    """Proposes events in one stream. How the audio is cut into blocks changes nothing."""

    def __init__(self, network: FrameNetwork) -> None:
        bank, weights, timing = network
        self._timing = timing
        self._logits = Logits(bank, weights, timing.hop)
        self._peaks = PeakPicker(round(timing.longest * SAMPLE_RATE / timing.frame))
        self._classes = len(weights[-1]) // 2
        widths, reach = np.array(timing.smoothing), max(timing.smoothing) // 2
        self._smoother = (np.abs(np.arange(-reach, reach + 1))[:, None] <= widths // 2) / widths
        self._unsmoothed = np.zeros((2 * reach, self._classes), np.float32)
        self._lag = DELAY + reach  # frames, from a sound to its activity
        self._frames = -self._lag
        self._length = 0  # samples so far
        self._recent: deque[tuple[int, Signal]] = deque()  # blocks, and where each starts

    def search(
        self, blocks: Iterable[Signal], cores: Cores = ONE_CORE
    ) -> Iterator[Proposal | float]:
        """Each proposal within about half a second of its end, in memory that does not grow.

        Between them come watermarks: times, in seconds, before which no later proposal begins.
        """
        for arrived, logits in self._logits.of(self._runs(blocks), cores):
            self._remember(arrived.samples)
            yield from map(self._proposal, self._cores(logits))
            if arrived.last:
                yield from map(self._proposal, self._peaks.finish())
            else:
                yield self._timing.event_around(self._seconds(self._peaks.earliest), np.inf)[0]

    def _runs(self, blocks: Iterable[Signal]) -> Iterator[tuple[_Arrived, Signal]]:
        """Runs of whole steps for the network, as soon as the stream holds them."""
        most, lookahead = _MAX_FRAMES * self._timing.frame, (self._lag + 1) * self._timing.frame
        latest = waiting = np.zeros(0, np.float32)
        for block in blocks:
            for piece in cut(block, most):
                waiting = np.concatenate([waiting, piece], dtype=np.float32)
                if whole := len(waiting) - len(waiting) % STEP:
                    yield _Arrived(waiting[:whole], last=False), waiting[:whole]
                    latest = np.concatenate([latest, waiting[:whole][-lookahead - STEP :]])
                    latest, waiting = latest[-lookahead - STEP :], waiting[whole:]
        if len(latest) or len(waiting):
            # The network looks ahead, so the stream's end is padded by reflection.
            extra = lookahead + -(len(waiting) + lookahead) % STEP
            ending = np.pad(np.concatenate([latest, waiting])[-extra:], (0, extra), "reflect")
            yield _Arrived(waiting, last=True), np.concatenate([waiting, ending[-extra:]])

    def _seconds(self, frame: int) -> float:
        return frame * self._timing.frame / SAMPLE_RATE

    def _cores(self, logits: Array) -> Iterator[Core]:
        """`logits` is (steps, frames, 2 * classes): outputs for cores, then for whole events."""
        outputs = sigmoid(logits.reshape(-1, 2, self._classes))
        fresh = (1 - self._timing.blend) * outputs[:, 0] + self._timing.blend * outputs[:, 1]
        joined = np.concatenate([self._unsmoothed, fresh])
        self._unsmoothed = joined[len(fresh) :]
        parts = (joined[lag:][: len(fresh)] * taps for lag, taps in enumerate(self._smoother))
        activity = np.asarray(sum(parts))
        first, self._frames = self._frames, self._frames + len(fresh)
        last = -(-self._length // self._timing.frame)
        return self._peaks.advance(activity[max(0, -first) : max(0, last - first)])

    def _proposal(self, core: Core) -> Proposal:
        timing = self._timing
        start, end = self._seconds(core.start), self._seconds(core.end)
        onset, offset = timing.event_around(start, end)
        onset = start if core.continues else max(onset, 0.0)
        offset = min(end if core.is_cut else offset, self._length / SAMPLE_RATE)
        # Later audio may have arrived from a file, but not yet from a live stream.
        available = (core.end + self._lag) * timing.frame
        signal = self._audio(
            round((onset - timing.context) * SAMPLE_RATE),
            min(round((offset + timing.context) * SAMPLE_RATE), available),
        )
        return Proposal(round(onset, 4), round(offset, 4), core.target, core.activities, signal)

    def _remember(self, piece: Signal) -> None:
        oldest = self._length - (self._timing.longest + 2) * SAMPLE_RATE
        while len(self._recent) > 1 and self._recent[1][0] < oldest:
            self._recent.popleft()
        self._recent.append((self._length, piece))
        self._length += len(piece)

    def _audio(self, first: int, end: int) -> Signal:
        return np.concatenate(
            [piece[max(0, first - at) : max(0, end - at)] for at, piece in self._recent]
        )
