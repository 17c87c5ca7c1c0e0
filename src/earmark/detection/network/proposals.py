"""From a stream of audio to the stretches in which the frame network hears a class."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.detection.network.architecture import DELAY, StreamingNetwork
from earmark.detection.network.hills import Core, Hills
from earmark.detection.network.timing import Timing
from earmark.features.bands import STEP, BandMeter, levels

_MOST_FRAMES = 256  # at once; more would leave the processor's cache
_FAINTEST_CANDIDATE = 0.25


class Proposal(NamedTuple):
    onset: float  # seconds
    offset: float
    target: int  # the class
    activities: Array  # the network's belief in each class, over the event's core
    signal: Signal  # with context on each side

    @property
    def is_candidate(self) -> bool:
        """Fainter ones teach the second stage, but hardly ever pass it, and are many."""
        return bool(self.activities[self.target] >= _FAINTEST_CANDIDATE)


class FrameNetwork(NamedTuple):
    """The trained first stage."""

    bank: Array
    weights: Sequence[Array]
    timing: Timing

    def propose(self, signal: Signal) -> list[Proposal]:
        return [one for one in Proposer(self).search([signal]) if isinstance(one, Proposal)]


class Proposer:
    """Listens to one stream. How the audio is cut into blocks changes nothing."""

    def __init__(self, network: FrameNetwork) -> None:
        bank, weights, timing = network
        self._timing = timing
        self._meter, self._network = BandMeter(bank, timing.hop), StreamingNetwork(weights)
        self._hills = Hills(round(timing.longest * SAMPLE_RATE / timing.frame))
        self._classes = len(weights[-1]) // 2
        widths, reach = np.array(timing.smoothing), max(timing.smoothing) // 2
        self._smoother = (np.abs(np.arange(-reach, reach + 1))[:, None] <= widths // 2) / widths
        self._unsmoothed = np.zeros((2 * reach, self._classes), np.float32)
        self._lag = DELAY + reach  # frames, from a sound to its activity
        self._frames = -self._lag
        self._length = 0  # samples so far
        self._recent: deque[tuple[int, Signal]] = deque()  # blocks, and where each starts

    def search(self, blocks: Iterable[Signal]) -> Iterator[Proposal | float]:
        """Each proposal within about half a second of its end, in memory that does not grow.

        Between them come times before which no later proposal begins.
        """
        most, waiting = _MOST_FRAMES * self._timing.frame, np.zeros(0, np.float32)
        for block in blocks:
            for start in range(0, len(block), most):
                self._remember(piece := np.array(block[start : start + most], np.float32))
                waiting = np.concatenate([waiting, piece])
                if whole := len(waiting) - len(waiting) % STEP:
                    yield from map(self._proposal, self._cores(waiting[:whole]))
                    yield self._timing.event_around(self._seconds(self._hills.earliest), np.inf)[0]
                    waiting = waiting[whole:]
        if self._length:
            # The network looks ahead, so the stream's last moments are played again, backwards.
            extra = (self._lag + 1) * self._timing.frame
            extra += -(len(waiting) + extra) % STEP
            ending = np.pad(self._audio(self._length - extra, self._length), (0, extra), "reflect")
            cores = self._cores(np.concatenate([waiting, ending[-extra:]]))
            yield from map(self._proposal, [*cores, *self._hills.finish()])

    def _seconds(self, frame: int) -> float:
        return frame * self._timing.frame / SAMPLE_RATE

    def _cores(self, samples: Signal) -> Iterator[Core]:
        logits = self._network(levels(*self._meter.measure(samples)))
        outputs = 0.5 + 0.5 * np.tanh(logits.reshape(-1, 2, self._classes) / 2)
        fresh = (1 - self._timing.blend) * outputs[:, 0] + self._timing.blend * outputs[:, 1]
        joined = np.concatenate([self._unsmoothed, fresh])
        self._unsmoothed = joined[len(fresh) :]
        parts = (joined[lag:][: len(fresh)] * shares for lag, shares in enumerate(self._smoother))
        activity = np.asarray(sum(parts))
        first, self._frames = self._frames, self._frames + len(fresh)
        last = -(-self._length // self._timing.frame)
        return self._hills.advance(activity[max(0, -first) : max(0, last - first)])

    def _proposal(self, core: Core) -> Proposal:
        timing = self._timing
        start, end = self._seconds(core.start), self._seconds(core.end)
        onset, offset = timing.event_around(start, end)
        onset = start if core.continues else max(onset, 0.0)
        offset = min(end if core.goes_on else offset, self._length / SAMPLE_RATE)
        # Later audio may have arrived from a file, but not yet from a live stream.
        heard = (core.end + self._lag) * timing.frame
        signal = self._audio(
            round((onset - timing.context) * SAMPLE_RATE),
            min(round((offset + timing.context) * SAMPLE_RATE), heard),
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
