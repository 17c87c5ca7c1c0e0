"""The frame network's outputs for a stream, on one core or in excerpts on several."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from earmark.arrays import Array, Signal
from earmark.detection.network.architecture import HOPS_A_FRAME, MEMORY, StreamingNetwork
from earmark.features.bands import MEMORY_STEPS, STEP, BandMeter, levels
from earmark.parallel import Cores

_EXCERPT = 512 * STEP  # about a minute, against which its context costs little

Tag = TypeVar("Tag")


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

    def of(self, runs: Iterable[tuple[Tag, Signal]], cores: Cores) -> Iterator[tuple[Tag, Array]]:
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

    def _excerpts(self, runs: Iterable[tuple[Tag, Signal]]) -> Iterator[tuple[list[Tag], _Excerpt]]:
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
