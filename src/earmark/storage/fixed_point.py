"""A matrix in 16 bits a value, with a scale for each column.

The error is at most 2**-14 of the column's largest value, an eighth of half precision's.
"""

import numpy as np

from earmark.arrays import Array

_BITS = 15
_LEAST_EXPONENT = -100  # keeps the scale within float32


def to_fixed_point(matrix: Array) -> Array:
    """From (rows, columns) to int16 (1 + rows, columns). The first row holds powers of two."""
    exponents = np.maximum(np.frexp(np.abs(matrix).max(axis=0))[1] - _BITS, _LEAST_EXPONENT)
    counts = np.minimum(np.rint(matrix * np.ldexp(np.float32(1), -exponents)), 2**_BITS - 1)
    return np.vstack([exponents, counts], dtype=np.int16, casting="unsafe")


def from_fixed_point(stored: Array) -> Array:
    return np.asarray(stored[1:] * np.ldexp(np.float32(1), stored[0]))
