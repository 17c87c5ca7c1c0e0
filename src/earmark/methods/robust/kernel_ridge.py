"""Weighted ridge regression with a Gaussian kernel, expanded over a fixed set of centres."""

import numpy as np

from earmark.arrays import Array
from earmark.methods.rbf import factors, kernel, weighted_sums

_BLOCK = 2048
_ROUNDING = 5e-8  # of the normal matrix's trace; float32 products are wrong by about this much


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
