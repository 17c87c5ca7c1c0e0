"""The first stage: from a stream of audio to the spans in which the network finds a class."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.stream import Recent, cut
from earmark.detection.finder import GLIMPSED_WITHIN_SECONDS, glimpse_is_due
from earmark.detection.network.architecture import DELAY, HOPS_A_FRAME, MEMORY, StreamingNetwork
from earmark.detection.network.peaks import Core, PeakPicker
from earmark.detection.network.timing import Timing
from earmark.features.bands import MEMORY_STEPS, STEP, BandMeter, levels
from earmark.parallel import ONE_CORE, Cores

_MAX_FRAMES = 256  # at once; more would leave the processor's cache
STRONG_ACTIVITY = 0.4  # weaker proposals are many, and hardly ever pass the second stage

_EXCERPT = 512 * STEP  # about a minute, against which its context costs little


class Proposal(NamedTuple):
    onset: float  # seconds
    offset: float
    target: int  # the class
    activities: Array  # (classes,): the network's mean outputs over the event's core, from 0 to 1
    signal: Signal  # with context on each side
    is_glimpse: bool = False

    @property
    def activity(self) -> float:
        return float(self.activities[self.target])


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

    def __init__(self, network: FrameNetwork, glimpses: bool = False) -> None:
        bank, weights, timing = network
        self._timing = timing
        self._longest_hold = GLIMPSED_WITHIN_SECONDS if glimpses else np.inf
        self._logits = Logits(bank, weights, timing.hop)
        longest, dip = (
            round(one * SAMPLE_RATE / timing.frame) for one in (timing.longest, timing.dip)
        )
        is_due = partial(glimpse_is_due, frame=timing.frame / SAMPLE_RATE)
        self._peaks = PeakPicker(longest, dip, is_due if glimpses else None)
        self._going_on: dict[int, Proposal] = {}  # by class: the pieces so far, joined
        self._classes = len(weights[-1]) // 2
        widths, reach = np.array(timing.smoothing), max(timing.smoothing) // 2
        self._smoother = (np.abs(np.arange(-reach, reach + 1))[:, None] <= widths // 2) / widths
        self._unsmoothed = np.zeros((2 * reach, self._classes), np.float32)
        self._lag = DELAY + reach  # frames, from a sound to its activity
        self._frames = -self._lag
        piece = round((timing.longest + 2 * timing.dip + 2) * SAMPLE_RATE)
        self._audio = Recent(piece + _MAX_FRAMES * timing.frame + STEP)

    def search(
        self, blocks: Iterable[Signal], cores: Cores = ONE_CORE
    ) -> Iterator[Proposal | float]:
        """Each proposal within about a second of its end, in memory that does not grow.

        Between them come watermarks: times, in seconds, before which no later proposal begins.
        """
        for arrived, logits in self._logits.of(self._runs(blocks), cores):
            self._audio.append(arrived.samples)
            yield from self._whole(self._cores(logits))
            if arrived.last:
                yield from self._whole(self._peaks.finish())
            else:
                earliest = self._timing.event_around(self._seconds(self._peaks.earliest), np.inf)[0]
                earliest = min([earliest, *(one.onset for one in self._going_on.values())])
                yield max(earliest, self._seconds(self._frames) - self._longest_hold)

    def _whole(self, cores: Iterable[Core]) -> Iterator[Proposal]:
        """A sound that was cut into pieces is one proposal, with the audio of its first piece."""
        for core in cores:
            one = self._proposal(core)
            if core.is_glimpse:
                yield _continued(self._going_on.get(core.target) if core.continues else None, one)
                continue
            if (before := self._going_on.pop(core.target, None)) and core.continues:
                one = _continued(before, one)
            elif before:
                yield before
            if core.is_cut and one.offset - one.onset < self._timing.whole:
                self._going_on[core.target] = one
            else:
                yield one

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
        last = -(-self._audio.count // self._timing.frame)
        return self._peaks.advance(activity[max(0, -first) : max(0, last - first)])

    def _proposal(self, core: Core) -> Proposal:
        timing = self._timing
        start, end = self._seconds(core.start), self._seconds(core.end)
        onset, offset = timing.event_around(start, end)
        onset = start if core.continues else max(onset, 0.0)
        offset = min(end if core.is_cut else offset, self._audio.count / SAMPLE_RATE)
        # Later audio may have arrived from a file, but not yet from a live stream.
        available = (core.end + self._lag) * timing.frame
        signal = self._audio.between(
            round((onset - timing.context) * SAMPLE_RATE),
            min(round((offset + timing.context) * SAMPLE_RATE), available),
        )
        onset, offset = round(onset, 4), round(offset, 4)
        return Proposal(onset, offset, core.target, core.activities, signal, core.is_glimpse)


def _continued(before: Proposal | None, one: Proposal) -> Proposal:
    if before is None:
        return one
    share = (one.offset - one.onset) / (one.offset - before.onset)
    activities = before.activities + share * (one.activities - before.activities)
    return before._replace(offset=one.offset, activities=activities, is_glimpse=one.is_glimpse)


def sigmoid(logits: Array) -> Array:
    """Through tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


class _Excerpt(NamedTuple):
    context: Signal  # all the earlier audio that its outputs depend on
    runs: list[Signal]


class Logits(NamedTuple):
    bank: Array
    weights: Sequence[Array]
    hop: int

    def of[Tag](
        self, runs: Iterable[tuple[Tag, Signal]], cores: Cores
    ) -> Iterator[tuple[Tag, Array]]:
        """Each run of whole steps gives (steps, frames, outputs), bit for bit on any cores."""
        if not cores.reads_ahead:
            yield from cores.map(self._warmed_up(np.zeros(0, np.float32)), runs)
            return
        for tags, logits in cores.map(self._of_excerpt, self._excerpts(runs)):
            yield from zip(tags, logits, strict=True)

    @property
    def _network_context(self) -> int:
        """The network's receptive field in samples, rounded up to whole steps."""
        return -(-MEMORY * HOPS_A_FRAME * self.hop // STEP) * STEP

    def _excerpts[Tag](
        self, runs: Iterable[tuple[Tag, Signal]]
    ) -> Iterator[tuple[list[Tag], _Excerpt]]:
        tags: list[Tag] = []
        excerpt, length = _Excerpt(np.zeros(0, np.float32), []), 0
        for tag, run in runs:
            if length >= _EXCERPT:
                yield tags, excerpt
                tags, excerpt, length = [], _Excerpt(self._context_from(excerpt.runs), []), 0
            tags.append(tag)
            excerpt.runs.append(run)
            length += len(run)
        yield tags, excerpt

    def _context_from(self, runs: list[Signal]) -> Signal:
        length, context = MEMORY_STEPS * STEP + self._network_context, runs[-1]
        for run in reversed(runs[:-1]):
            if len(context) < length:
                context = np.concatenate([run, context])
        return context[-length:]

    def _of_excerpt(self, excerpt: _Excerpt) -> list[Array]:
        return list(map(self._warmed_up(excerpt.context), excerpt.runs))

    def _warmed_up(self, context: Signal) -> Callable[[Signal], Array]:
        """A function from each next run to its logits, with its state warmed up on `context`."""
        meter, network = BandMeter(self.bank, self.hop), StreamingNetwork(self.weights)

        def logits(run: Signal) -> Array:
            return network(levels(*meter.measure(run)))

        if len(context):
            meter.measure(context[: -self._network_context])
            logits(context[-self._network_context :])
        return logits
