"""Names for the arrays that pass between modules, and the flat mapping that a model file holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Signal = NDArray[np.float32]  # mono, at SAMPLE_RATE

SAMPLE_RATE = 16_000

# glibc hands each clip's arrays back to the system and faults them in again for the next, which
# costs a fifth of a front end's time. Freeing one large block teaches it to keep that much.
np.empty(30 * 2**20, np.uint8)


def prefixed(part: str, arrays: Mapping[str, ArrayLike]) -> dict[str, Array]:
    return {f"{part}.{name}": np.asarray(array) for name, array in arrays.items()}


def under(part: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `prefixed`."""
    start = f"{part}."
    return {name.removeprefix(start): arrays[name] for name in arrays if name.startswith(start)}
