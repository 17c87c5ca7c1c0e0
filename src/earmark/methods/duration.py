"""A control whose only feature is how long each event is."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from earmark.arrays import Array
from earmark.methods.dataset import Clips
from earmark.methods.system import Examples, System


@dataclass(eq=False, kw_only=True)
class Duration(System):
    """One Gaussian a class over the log of the number of active frames."""

    features: ClassVar[str] = "cepstra"

    def _fit(self, examples: Examples) -> None:
        clips, targets = examples.clips, examples.targets
        lengths = _log_lengths(clips)
        by_class = [lengths[targets == target] for target in range(len(self.classes_))]
        self.means_ = np.array([own.mean() for own in by_class])
        self.spreads_ = np.array([max(own.std(), 0.05) for own in by_class])

    def decision_function(self, clips: Clips) -> Array:
        distances = (_log_lengths(clips)[:, None] - self.means_) / self.spreads_
        likelihoods = -0.5 * distances**2 - np.log(self.spreads_)
        return np.asarray(likelihoods - likelihoods.mean(axis=1, keepdims=True))

    def cost(self, frames: float) -> tuple[int, float]:
        return 0, 2.0 * len(self.classes_)


def _log_lengths(clips: Clips) -> Array:
    return np.asarray(np.log([len(clip) for clip in clips]))
