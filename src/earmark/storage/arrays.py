"""The arrays of several parts in one flat mapping, as a model file holds them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array


def prefixed(part: str, arrays: Mapping[str, ArrayLike]) -> dict[str, Array]:
    return {f"{part}.{name}": np.asarray(array) for name, array in arrays.items()}


def under(part: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `prefixed`."""
    start = f"{part}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
