"""The default system: two kernel ridge regressions on one descriptor a clip, averaged."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge, Gt, Interval

from earmark.arrays import Array, Signal
from earmark.methods.base import Adaptation, Clips, Examples, System, one_row_each
from earmark.methods.dataset import Dataset
from earmark.methods.robust.kernel_ridge import Expansion, fit_ridge
from earmark.methods.robust.stability import stable_directions
from earmark.seeds import generator

_MIN_SPREAD = 0.01  # so that a feature that hardly moves in training cannot swamp the rest later

Centres = Annotated[int, Interval(ge=2, le=8000)]
Dimensions = Annotated[int, Ge(1)]


@dataclass(eq=False, kw_only=True)
class Robust(System):
    """One regression sees the whole descriptor, and the other its most stable directions.

    Scores aim at +1 for a clip's class and -1 for the others.
    """

    features = "descriptor"
    trains_augmented = True
    finder = "network"
    adapts_to = "audio"
    adapts_with_dataset = True

    gamma: Annotated[float, Gt(0)] = 0.5  # for points whose mean squared norm is 1
    ridge: Annotated[float, Gt(0)] = 0.15
    centres: Centres = 1200  # of each regression
    stable_dimensions: Dimensions = 80
    balance: Annotated[float, Interval(ge=0, le=1)] = 0.5  # 1 weighs all classes equally

    def _fit(self, examples: Examples) -> None:
        clips, targets, _, originals = examples
        whole = one_row_each(clips)
        self.mean_ = whole.mean(axis=0, dtype=np.float64).astype(np.float32)
        whole -= self.mean_
        self.scale_ = 1 / np.maximum(np.sqrt(_mean_squares(whole)), _MIN_SPREAD)
        whole *= self.scale_
        self.projection_ = stable_directions(whole, originals, self.stable_dimensions)
        stable = whole @ self.projection_
        whole_gain, stable_gain = self._gain(whole), self._gain(stable)
        whole *= whole_gain
        stable *= stable_gain
        self.scale_ *= whole_gain
        self.projection_ *= stable_gain / whole_gain

        outputs, weights = self._signed_one_hot(targets), self._weights(targets)
        self.whole_centres_ = self._draw_centres(whole, weights, "whole")
        self.stable_centres_ = self._draw_centres(stable, weights, "stable")
        self.whole_coefficients_, whole_bias = fit_ridge(
            whole, outputs, weights, self.whole_centres_, self.ridge
        )
        self.stable_coefficients_, stable_bias = fit_ridge(
            stable, outputs, weights, self.stable_centres_, self.ridge
        )
        self.bias_ = whole_bias + stable_bias
        self._prepare()

    def restore(self, learned: Mapping[str, Array]) -> None:
        super().restore(learned)
        self._prepare()

    def _prepare(self) -> None:
        self._regressions = (
            Expansion(self.whole_centres_, self.whole_coefficients_),
            Expansion(self.stable_centres_, self.stable_coefficients_),
        )

    def decision_function(self, clips: Clips) -> Array:
        whole, stable = self._views(clips)
        total = self._regressions[0](whole) + self._regressions[1](stable)
        return np.asarray((total + self.bias_) / 2)

    def adapt(self, unlabelled: Sequence[Signal], dataset: Dataset | None) -> Adaptation:
        from earmark.methods.robust.adaptation import adapt_robust  # scoring needs none of it

        assert dataset is not None
        found = adapt_robust(self, dataset, unlabelled)
        if not found.accepted:
            return Adaptation(None, found.reason)
        message = (
            f"learned the noise and {found.pseudo_labels} model-labelled clips; {found.reason}"
        )
        return Adaptation(found.system, message, (found.held_out_scores, found.held_out_targets))

    def corrected(self, clips: Clips, targets: Array, ridge: float) -> Self:
        """A copy with a further regression on its residuals. `targets` index `classes_`."""
        errors = self._signed_one_hot(targets) - self.decision_function(clips)
        weights = self._weights(targets)
        whole, stable = self._views(clips)
        whole_extra, whole_bias = fit_ridge(whole, errors, weights, whole, ridge)
        stable_extra, stable_bias = fit_ridge(stable, errors, weights, stable, ridge)
        changed = copy(self)
        changed.whole_centres_ = np.concatenate([self.whole_centres_, whole])
        changed.stable_centres_ = np.concatenate([self.stable_centres_, stable])
        changed.whole_coefficients_ = np.concatenate([self.whole_coefficients_, whole_extra])
        changed.stable_coefficients_ = np.concatenate([self.stable_coefficients_, stable_extra])
        changed.bias_ = self.bias_ + whole_bias + stable_bias
        changed._prepare()
        return changed

    def cost(self, frames: float) -> tuple[int, float]:
        stored = len(self.whole_centres_) + len(self.stable_centres_)
        products = self.projection_.size + self.whole_centres_.size + self.stable_centres_.size
        return stored, float(products + stored * len(self.classes_))

    def _views(self, clips: Clips) -> tuple[Array, Array]:
        whole = (one_row_each(clips, len(self.mean_)) - self.mean_) * self.scale_
        return whole, whole @ self.projection_

    def _gain(self, points: Array) -> float:
        return float(np.sqrt(self.gamma / max(_mean_squares(points).sum(), 1e-6)))

    def _signed_one_hot(self, targets: Array) -> Array:
        return np.asarray(2 * np.eye(len(self.classes_), dtype=np.float32)[targets] - 1)

    def _weights(self, targets: Array) -> Array:
        weights = np.bincount(targets)[targets] ** -float(self.balance)
        return np.asarray(weights / weights.mean())

    def _draw_centres(self, points: Array, weights: Array, view: str) -> Array:
        """Rows drawn in proportion to their weight, so that a rare class keeps some."""
        keys = generator(self.seed, "centres", view).exponential(size=len(weights)) / weights
        return points[keys.argsort()[: self.centres]].astype(np.float16)  # most of a model file


def _mean_squares(points: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", points, points) / len(points))
