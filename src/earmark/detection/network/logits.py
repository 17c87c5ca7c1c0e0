"""The frame network's outputs for a stream, on one core or in excerpts on several."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from earmark.arrays import Array, Signal
from earmark.detection.network.architecture import HOPS_A_FRAME, MEMORY, StreamingNetwork
from earmark.features.bands import MEMORY_STEPS, STEP, BandMeter, levels
from earmark.parallel import Workers

_EXCERPT = 512 * STEP  # about a minute, against which its lead costs little

Tag = TypeVar("Tag")


def sigmoid(logits: Array) -> Array:
    """Through tanh, which cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


class _Excerpt(NamedTuple):
    lead: Signal  # all the earlier audio that its outputs depend on
    runs: list[Signal]


class Logits(NamedTuple):
    bank: Array
    weights: Sequence[Array]
    hop: int

    def of(
        self, runs: Iterable[tuple[Tag, Signal]], workers: Workers
    ) -> Iterator[tuple[Tag, Array]]:
        """Each run of whole steps gives (steps, frames, outputs), bit for bit on any workers."""
        if not workers.reads_ahead:
            yield from workers.map(self._after(np.zeros(0, np.float32)), runs)
            return
        for tags, logits in workers.map(self._of_excerpt, self._excerpts(runs)):
            yield from zip(tags, logits, strict=True)

    @property
    def _network_lead(self) -> int:
        """The network's memory, in the samples of whole steps."""
        return -(-MEMORY * HOPS_A_FRAME * self.hop // STEP) * STEP

    def _excerpts(self, runs: Iterable[tuple[Tag, Signal]]) -> Iterator[tuple[list[Tag], _Excerpt]]:
        tags: list[Tag] = []
        excerpt, length = _Excerpt(np.zeros(0, np.float32), []), 0
        for tag, run in runs:
            if length >= _EXCERPT:
                yield tags, excerpt
                tags, excerpt, length = [], _Excerpt(self._lead_from(excerpt.runs), []), 0
            tags.append(tag)
            excerpt.runs.append(run)
            length += len(run)
        yield tags, excerpt

    def _lead_from(self, runs: list[Signal]) -> Signal:
        length, lead = MEMORY_STEPS * STEP + self._network_lead, runs[-1]
        for run in reversed(runs[:-1]):
            if len(lead) < length:
                lead = np.concatenate([run, lead])
        return lead[-length:]

    def _of_excerpt(self, excerpt: _Excerpt) -> list[Array]:
        return list(map(self._after(excerpt.lead), excerpt.runs))

    def _after(self, lead: Signal) -> Callable[[Signal], Array]:
        """What gives the logits of each run in turn, in a stream that has come as far as `lead`."""
        meter, network = BandMeter(self.bank, self.hop), StreamingNetwork(self.weights)

        def logits(run: Signal) -> Array:
            return network(levels(*meter.measure(run)))

        if len(lead):
            meter.measure(lead[: -self._network_lead])
            logits(lead[-self._network_lead :])
        return logits
