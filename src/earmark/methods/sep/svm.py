"""The soft-margin RBF SVM, solved on a working set whose kernel comes from one matrix product.

This is the problem that `sklearn.svm.SVC` solves, and the tests hold the two together. SVC
computes kernel values one at a time in double precision, which is most of its cost.
"""

import math
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError
from earmark.features.jit import compiled
from earmark.methods import rbf

_TOLERANCE = 5e-4
_FIRST_SAMPLE = 3072
_NEWCOMERS = 512
_LARGEST_WORKING_SET = 8192  # a 270 MB kernel
_NEAR_MARGIN = 0.1
_ROUGH = 0.1
_LOG2_E = np.float32(1 / math.log(2))
_POWER_OF_TWO_SERIES = tuple(
    np.float32(math.log(2) ** n / math.factorial(n)) for n in range(7, -1, -1)
)
# Rounding can keep the gap from ever closing.
_MOST_ROUNDS, _MOST_WORKING_SETS, _MOST_STEPS_A_VECTOR = 100, 1000, 1000


@dataclass
class _Problem:
    left: Array  # the kernel's factors
    right: Array
    lower: Array  # bounds on each signed dual coefficient
    upper: Array
    dual: Array
    errors: Array  # the decision value without its bias, minus the label

    def part(self, rows: Array) -> _Problem:
        return _Problem(*(array[rows] for array in vars(self).values()))

    def violations(self) -> tuple[Array, Array, float, float]:
        """How much each coefficient wants to rise and to fall, the optimality gap, and the bias."""
        can_rise, can_fall = self.dual < self.upper, self.dual > self.lower
        lowest, highest = self.errors[can_rise].min(), self.errors[can_fall].max()
        free = can_rise & can_fall
        level = self.errors[free].mean() if free.any() else (lowest + highest) / 2
        rising = np.where(can_rise, level - self.errors, -np.inf)
        falling = np.where(can_fall, self.errors - level, -np.inf)
        return rising, falling, highest - lowest, -level

    def absorb(self, rows: Array, part: _Problem) -> None:
        """Take over the solution of `part`, and bring the other rows' errors up to date."""
        change = part.dual - self.dual[rows]
        others = np.ones(len(self.dual), bool)
        others[rows] = False
        moved = change != 0
        self.errors[others] += rbf.weighted_sums(
            self.left[others], part.right[moved], change[moved], _kernel
        )
        self.dual[rows], self.errors[rows] = part.dual, part.errors


def fit_svm(vectors: Array, positive: Array, gamma: float, penalty: float) -> tuple[Array, float]:
    """Each vector's signed dual coefficient, and the bias.

    Most vectors lie far from the margin, so they are looked at only between rounds.
    """
    bounds = np.where(positive, 0.0, -penalty), np.where(positive, penalty, 0.0)
    start = np.zeros(len(vectors)), np.where(positive, -1.0, 1.0)
    problem = _Problem(*rbf.factors(vectors, gamma), *bounds, *start)
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    near = np.concatenate([side[:: 1 + 2 * len(side) // _FIRST_SAMPLE] for side in sides])
    goal = _ROUGH
    for _ in range(_MOST_ROUNDS):
        part = problem.part(near)
        _descend(part, goal)
        problem.absorb(near, part)
        rising, falling, gap, bias = problem.violations()
        if gap < _TOLERANCE:
            return problem.dual, float(bias)
        extremes = [rising.argmax(), falling.argmax()]
        near = np.union1d(np.flatnonzero(np.maximum(rising, falling) > -_NEAR_MARGIN), extremes)
        goal = _ROUGH if gap > 10 * _ROUGH else _TOLERANCE
    raise EarmarkError("the SVM did not converge. Lower its `C`, or widen its `sigma`.")


def kernel_sums(vectors: Array, support: Array, duals: Array, gamma: float) -> Array:
    """Decision values without their bias."""
    left, right = rbf.factors(vectors, gamma)[0], rbf.factors(support, gamma)[1]
    return rbf.weighted_sums(left, right, duals, _kernel)


def _descend(problem: _Problem, goal: float) -> None:
    for _ in range(_MOST_WORKING_SETS):
        rising, falling, gap, _ = problem.violations()
        if gap < goal:
            return
        # Free vectors stay in, since they move whenever another does; the worst violators join.
        free = np.isfinite(rising + falling)
        room = min(int(free.sum()), _LARGEST_WORKING_SET - _NEWCOMERS)
        staying = _largest(np.where(free, np.abs(rising), -np.inf), room)
        joining = (
            _largest(np.where(free, -np.inf, want), _NEWCOMERS // 2) for want in (rising, falling)
        )
        chosen = np.unique(np.concatenate([staying, *joining]))
        part = problem.part(chosen)
        kernel = _kernel(part.left, part.right)
        precision = max(goal / 2, gap / 50)  # more would be wasted while the set still changes
        _optimise_pairs(kernel, part.dual, part.errors, part.lower, part.upper, precision)
        problem.absorb(chosen, part)


def _largest(values: Array, count: int) -> Array:
    count = min(count, len(values))
    return np.argpartition(-values, max(count - 1, 0))[:count]


def _kernel(left: Array, right: Array) -> Array:
    exponents: Array = left @ right.T
    _exponentiate(exponents.ravel())
    return exponents


@compiled
def _exponentiate(values: Array) -> None:
    """In place, three times as fast as numpy, whose `exp` was a third of the solver's time.

    No result exceeds 1, since rounding above that would make steps overshoot.
    """
    for index in range(len(values)):
        power = min(max(values[index], np.float32(-60)), np.float32(0)) * _LOG2_E
        whole = np.int32(power - np.float32(0.5))
        fraction, series = power - np.float32(whole), np.float32(0)
        for coefficient in _POWER_OF_TWO_SERIES:
            series = series * fraction + coefficient
        values[index] = series * np.int32((whole + 127) << 23).view(np.float32)


@compiled
def _optimise_pairs(
    kernel: Array, dual: Array, errors: Array, lower: Array, upper: Array, tolerance: float
) -> None:
    """Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin)."""
    for _ in range(_MOST_STEPS_A_VECTOR * len(dual)):
        riser, lowest = -1, 1e300
        for index in range(len(dual)):
            if errors[index] < lowest and dual[index] < upper[index]:
                riser, lowest = index, errors[index]
        if riser < 0:
            return
        faller, best_gain, widest = -1, 0.0, 0.0
        for index in range(len(dual)):
            gap = (errors[index] - lowest) * (dual[index] > lower[index])
            widest = max(widest, gap)
            curvature = max(2.0 - 2.0 * kernel[riser, index], 1e-6)
            if gap * abs(gap) > best_gain * curvature:
                faller, best_gain = index, gap * gap / curvature
        if widest < tolerance:
            return
        step = (errors[faller] - lowest) / max(2.0 - 2.0 * kernel[riser, faller], 1e-6)
        headroom, footroom = upper[riser] - dual[riser], dual[faller] - lower[faller]
        step = min(step, headroom, footroom)
        dual[riser] = upper[riser] if step == headroom else dual[riser] + step
        dual[faller] = lower[faller] if step == footroom else dual[faller] - step
        for index in range(len(dual)):
            errors[index] += step * (kernel[riser, index] - kernel[faller, index])
