"""Many arrays of different lengths in one file.

The file is two `.npy` arrays back to back: the items joined along their first axis, then the
row at which each starts. `numpy.load` therefore opens it as the joined array.
"""

import os
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from earmark.arrays import Array


def write_ragged(path: Path, items: Iterable[Array]) -> None:
    """Stream at least one item to `path`. Items share a dtype and all but their first axis."""
    starts = [0]
    with path.open("wb") as file:
        for item in items:
            if len(starts) == 1:
                _write_header(file, item, rows=0)
            file.write(np.ascontiguousarray(item).data)
            starts.append(starts[-1] + len(item))
        np.save(file, np.array(starts))
        file.seek(0)
        _write_header(file, item, rows=starts[-1])  # numpy pads headers so that rows can grow


def _write_header(file: BinaryIO, like: Array, rows: int) -> None:
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, *like.shape[1:])}
    npy.write_array_header_1_0(file, header)


class Ragged(Sequence[Array]):
    """The items of a file, each read when it is asked for, so memory stays flat."""

    def __init__(self, path: str | Path) -> None:
        self._path = Path(path).absolute()
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        with Path(path).open("rb") as file:
            npy.read_magic(file)
            shape, _, self._dtype = npy.read_array_header_1_0(file)
            self._origin = file.tell()
            self._row_shape = shape[1:]
            self._row_bytes = int(np.prod(shape[1:])) * self._dtype.itemsize
            file.seek(self._origin + shape[0] * self._row_bytes)
            self._starts: list[int] = np.load(file).tolist()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Ragged, (self._path,)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        start, stop = self._starts[index : index + 2]
        item = np.empty((stop - start, *self._row_shape), self._dtype)
        os.preadv(self._descriptor, [item.data], self._origin + start * self._row_bytes)
        return item


class Selection(Sequence[Array]):
    """Some items of another sequence, still read only on demand."""

    def __init__(self, items: Sequence[Array], chosen: Iterable[int]) -> None:
        self._items, self._chosen = items, [int(index) for index in chosen]

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, index: Any) -> Any:
        return self._items[self._chosen[int(index)]]


class Joined(Sequence[Array]):
    """The items of one sequence and then those of another, still read only on demand."""

    def __init__(self, first: Sequence[Array], second: Sequence[Array]) -> None:
        self._first, self._second = first, second

    def __len__(self) -> int:
        return len(self._first) + len(self._second)

    def __getitem__(self, index: Any) -> Any:
        count = len(self._first)
        return self._first[index] if index < count else self._second[index - count]
