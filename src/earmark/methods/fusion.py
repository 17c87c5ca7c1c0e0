"""Score fusion: Lei and Mak's Eqs. 2 and 3."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from earmark.arrays import Array, prefixed, under
from earmark.corpus.folds import inner_folds
from earmark.methods.dataset import Clips
from earmark.methods.system import METHODS, Examples, Spec, System, Training, build
from earmark.storage.ragged import Selection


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


def held_out_spread(untrained: Callable[[], System], training: Training, seed: int) -> float:
    """The root mean square of scores about each clip's mean, cross-validated within `training`.

    Scores of the clips that a system trained on would overstate it, the more so as it overfits.
    """
    clips, labels, groups, originals = training
    assigned, everything = inner_folds(labels, groups, seed), np.arange(len(labels))
    splits = [
        (everything[assigned != fold], everything[assigned == fold])
        for fold in np.unique(assigned)
        if len(np.unique(labels[assigned != fold])) > 1
    ]
    variances = []
    for train, test in splits or [(everything, everything)]:  # too few groups to hold any out
        system = untrained().fit(
            Selection(clips, train), labels[train], groups[train], originals[train]
        )
        variances.append(system.decision_function(Selection(clips, test)).var(axis=1))
    return float(np.sqrt(np.concatenate(variances).mean())) or 1.0
