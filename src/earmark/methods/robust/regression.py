"""Two kernel ridge regressions on one descriptor a clip, averaged."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from annotated_types import Ge, Gt, Interval

from earmark.arrays import Array
from earmark.methods.dataset import Clips
from earmark.methods.rbf import factors, kernel, weighted_sums
from earmark.methods.system import Examples, System, one_row_each
from earmark.seeds import generator

_MIN_SPREAD = 0.01  # so that a feature that hardly moves in training cannot swamp the rest later

Centres = Annotated[int, Interval(ge=2, le=8000)]
Dimensions = Annotated[int, Ge(1)]

_BLOCK = 2048
_ROUNDING = 5e-8  # of the normal matrix's trace; float32 products are wrong by about this much

_SHRINKAGE = 0.5  # of the mean variance between copies
_POWER = 0.4  # 0.5 would whiten fully, which trusts the training noises too far


@dataclass(eq=False, kw_only=True)
class TwoRegressions(System):
    """One regression sees the whole descriptor, and the other its most stable directions.

    Scores aim at +1 for a clip's class and -1 for the others.
    """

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


def fit_ridge(
    points: Array, outputs: Array, weights: Array, centres: Array, ridge: float
) -> tuple[Array, Array]:
    """Coefficients (centres, outputs) and an unpenalised bias, for the kernel `exp(-d^2)`.

    `points` is (points, features), `outputs` (points, outputs), and `weights` (points,).
    With every point as a centre this is exact kernel ridge regression; with fewer it is the
    Nyström approximation, whose memory does not grow with the points.
    """
    left, right = factors(centres, 1.0)
    among_centres = kernel(left, right)
    offset = among_centres.mean(axis=0)  # taking it out spares float32 the largest eigenvalue
    size = len(centres) + 1
    normal, moments = np.zeros((size, size)), np.zeros((size, outputs.shape[1]))
    for start in range(0, len(points), _BLOCK):
        block = slice(start, start + _BLOCK)
        roots = np.sqrt(weights[block, None], dtype=np.float32)
        design = np.ones((len(roots), size), np.float32)
        np.subtract(kernel(factors(points[block], 1.0)[0], right), offset, out=design[:, :-1])
        design *= roots
        normal += design.T @ design
        moments += design.T @ (roots * outputs[block]).astype(np.float32)
    normal[:-1, :-1] += ridge * among_centres
    diagonal = np.arange(len(centres))
    normal[diagonal, diagonal] += _ROUNDING * normal[diagonal, diagonal].sum() + 1e-5
    solution = np.linalg.solve(normal, moments)
    return solution[:-1].astype(np.float32), solution[-1] - offset @ solution[:-1]


class Expansion:
    """A regression's value at new points, less its bias. Detection asks for one at a time."""

    def __init__(self, centres: Array, coefficients: Array) -> None:
        self._right, self._coefficients = factors(centres, 1.0)[1], coefficients

    def __call__(self, points: Array) -> Array:
        return weighted_sums(factors(points, 1.0)[0], self._right, self._coefficients)


def stable_directions(points: Array, originals: Array, dimensions: int) -> Array:
    """Principal axes after damping what augmentation changes, shaped (features, dimensions).

    `points` are centred, and those that share one of `originals` are copies of one clip.
    """
    _, clips, counts = np.unique(originals, return_inverse=True, return_counts=True)
    total = np.asarray(points.T @ points, np.float64)
    damping = np.eye(points.shape[1])
    if len(counts) < len(points):
        sums = np.add.reduceat(points[clips.argsort(kind="stable")], np.cumsum(counts) - counts)
        variances, axes = np.linalg.eigh(total - sums.T @ (sums / counts[:, None]))
        variances = np.maximum(variances, 0) + 1e-6 * len(points)
        damping = axes * (variances / variances.mean() + _SHRINKAGE) ** -_POWER
    _, axes = np.linalg.eigh(damping.T @ total @ damping)
    return np.asarray(damping @ axes[:, -dimensions:], np.float32)
