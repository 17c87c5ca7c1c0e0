"""The Gaussian kernel as one float32 matrix product and one exponential."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Array

_BLOCK_VALUES = 2**17  # stays in the processor's cache from the product to the sum


def factors(vectors: Array, gamma: float) -> tuple[Array, Array]:
    """Two tables such that `left[i] @ right[j]` is `-gamma * |vectors[i] - vectors[j]|^2`."""
    vectors = vectors.astype(np.promote_types(vectors.dtype, np.float32), copy=False)
    squares = -gamma * np.einsum("ij,ij->i", vectors, vectors)
    ones = np.ones(len(vectors), np.float32)
    left = np.column_stack([2 * gamma * vectors, squares, ones])
    return left.astype(np.float32), np.column_stack([vectors, ones, squares]).astype(np.float32)


def kernel(left: Array, right: Array) -> Array:
    exponents = left @ right.T
    return np.asarray(np.exp(exponents, out=exponents))


def weighted_sums(
    left: Array, right: Array, weights: Array, kernel: Callable[[Array, Array], Array] = kernel
) -> Array:
    """`kernel(left, right) @ weights`, without ever holding the whole kernel."""
    sums = np.zeros((len(left), *weights.shape[1:]))
    weights = weights.astype(np.float32)
    width = max(1, min(len(right), 512))
    height = _BLOCK_VALUES // width
    for column in range(0, len(right), width):
        columns = slice(column, column + width)
        for row in range(0, len(left), height):
            rows = slice(row, row + height)
            sums[rows] += kernel(left[rows], right[columns]) @ weights[columns]
    return sums
