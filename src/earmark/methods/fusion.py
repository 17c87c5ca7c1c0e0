"""Score fusion: Lei and Mak's Eqs. 2 and 3."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from earmark.arrays import Array
from earmark.methods.base import Clips, Examples, System
from earmark.methods.registry import METHODS, Spec, build
from earmark.storage.arrays import prefixed, under


def fuse(scores: Iterable[Array], weights: Sequence[float]) -> Array:
    return np.asarray(sum(part * weight for part, weight in zip(scores, weights, strict=True)))


@dataclass(eq=False, kw_only=True)
class Fusion(System):
    """Several systems in one deployable model. Experiments fuse score files instead."""

    parts: list[Spec] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    @property
    def features(self) -> str:  # type: ignore[override]
        return METHODS[self.parts[0]["method"]].features

    def _fit(self, examples: Examples) -> None:
        clips, targets, groups, originals = examples
        self._fitted = [
            build(part).fit(clips, self.classes_[targets], groups, originals) for part in self.parts
        ]

    def decision_function(self, clips: Clips) -> Array:
        return fuse((part.decision_function(clips) for part in self._fitted), self.weights)

    def cost(self, frames: float) -> tuple[int, float]:
        vectors, operations = zip(*(part.cost(frames) for part in self._fitted), strict=True)
        return sum(vectors), sum(operations)

    def learned(self) -> dict[str, Array]:
        arrays = super().learned()
        for index, part in enumerate(self._fitted):
            arrays |= prefixed(str(index), part.learned())
        return arrays

    def restore(self, learned: Mapping[str, Array]) -> None:
        self.classes_ = learned["classes_"]
        self._fitted = [build(part) for part in self.parts]
        for index, part in enumerate(self._fitted):
            part.restore(under(str(index), learned))
