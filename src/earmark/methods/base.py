"""What every system is: a small estimator over one matrix of features a clip."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array
from earmark.errors import EarmarkError, unknown
from earmark.features.settings import FrontEnd

Clips = Sequence[Array]


@dataclass(eq=False, kw_only=True)
class System(ABC):
    """Follows scikit-learn's conventions without paying for its import.

    Settings are dataclass fields. Learned state is arrays in attributes that end in `_`, which
    is all that a model file stores.
    """

    features: ClassVar[str]  # a key of `earmark.features.settings.KINDS`
    front_end: FrontEnd = field(default_factory=FrontEnd)
    seed: int = 0

    def fit(self, clips: Clips, labels: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from `clips`. Any inner validation keeps each of `groups` on one side."""
        self.classes_, targets = np.unique(np.asarray(labels), return_inverse=True)
        if len(self.classes_) < 2:
            raise EarmarkError("training needs clips of two classes or more. Add another class.")
        self._fit(clips, targets, np.arange(len(clips)) if groups is None else np.asarray(groups))
        return self

    @abstractmethod
    def _fit(self, clips: Clips, targets: Array, groups: Array) -> None:
        """`targets` index `classes_`."""

    @abstractmethod
    def decision_function(self, clips: Clips) -> Array:
        """Scores shaped (clips, classes), also for two classes; the highest wins."""

    @abstractmethod
    def cost(self, frames: float) -> tuple[int, float]:
        """Stored vectors, and multiply-adds to score the features of a clip of `frames` rows."""

    def score_stream(self, clips: Clips) -> Array:
        """Scores of clips heard in this order. Only self-training systems differ here."""
        return self.decision_function(clips)

    def predict(self, clips: Clips) -> Array:
        return np.asarray(self.classes_[self.decision_function(clips).argmax(axis=1)])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name not in self.get_params():
                raise EarmarkError(unknown("setting", name, self.get_params()))
            setattr(self, name, value)
        return self

    def learned(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items() if name[-1] == "_"}

    def restore(self, learned: Mapping[str, Array]) -> None:
        """Take on the state that `learned` returned."""
        vars(self).update({name: array for name, array in learned.items() if name[-1] == "_"})
