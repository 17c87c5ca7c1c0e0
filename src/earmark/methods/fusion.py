"""Score fusion: Lei and Mak's Eqs. 2 and 3."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from earmark.arrays import Array
from earmark.methods.base import Clips, Examples, System, Training
from earmark.methods.registry import METHODS, Spec, build
from earmark.methods.spread import held_out_spread
from earmark.storage.arrays import prefixed, under


def fuse(scores: Iterable[Array], weights: Sequence[float]) -> Array:
    return np.asarray(sum(part * weight for part, weight in zip(scores, weights, strict=True)))


@dataclass(eq=False, kw_only=True)
class Fusion(System):
    """Systems that share their features, in one model. Clip experiments fuse score files."""

    parts: list[Spec] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    standardise: bool = False  # divide each part's scores by their spread

    @property
    def features(self) -> str:  # type: ignore[override]
        return METHODS[self.parts[0]["method"]].features

    @cached_property
    def _systems(self) -> list[System]:
        return [build(part) for part in self.parts]

    def extract(self, signal: Array) -> Array:
        return self._systems[0].extract(signal)

    def _fit(self, examples: Examples) -> None:
        clips, targets, groups, originals = examples
        training = Training(clips, self.classes_[targets], groups, originals)
        self._systems = [build(part).fit(*training) for part in self.parts]
        if self.standardise:
            self.spreads_ = np.array(
                [held_out_spread(partial(build, one), training, one["seed"]) for one in self.parts]
            )

    def decision_function(self, clips: Clips) -> Array:
        weights = (self.weights / self.spreads_).tolist() if self.standardise else self.weights
        return fuse((part.decision_function(clips) for part in self._systems), weights)

    def cost(self, frames: float) -> tuple[int, float]:
        vectors, operations = zip(*(part.cost(frames) for part in self._systems), strict=True)
        return sum(vectors), sum(operations)

    def learned(self) -> dict[str, Array]:
        arrays = super().learned()
        for index, part in enumerate(self._systems):
            arrays |= prefixed(str(index), part.learned())
        return arrays

    def restore(self, learned: Mapping[str, Array]) -> None:
        self.classes_ = learned["classes_"]
        if self.standardise:
            self.spreads_ = learned["spreads_"]
        for index, part in enumerate(self._systems):
            part.restore(under(str(index), learned))
