"""Features in the small form that a study stores."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from earmark.arrays import Array
from earmark.audio.levels import at_standard_level
from earmark.features.settings import KINDS, FrontEnd
from earmark.storage.ragged import Ragged

_KEPT_BYTES = 200_000_000


def pack(kind: str, front_end: FrontEnd, signal: Array) -> Array:
    if KINDS[kind].stored_as == "signal":
        return signal
    if KINDS[kind].stored_as == "features":
        return front_end.extract(kind, signal)
    packed: Array = import_module(KINDS[kind].module).pack(at_standard_level(signal), front_end)
    return packed


def unpack(kind: str, front_end: FrontEnd, stored: Array) -> Array:
    if KINDS[kind].stored_as == "signal":
        return front_end.extract(kind, stored)
    if KINDS[kind].stored_as == "features":
        return stored
    features: Array = import_module(KINDS[kind].module).unpack(stored, front_end)
    return features


class Unpacked(Sequence[Array]):
    """Each clip's features, from a file of what `pack` returned."""

    def __init__(self, file: str, kind: str, front_end: FrontEnd) -> None:
        self._stored, self._kind, self._front_end = Ragged(file), kind, front_end
        self._seen: set[int] = set()
        self._kept: dict[int, Array] = {}
        self._room = _KEPT_BYTES

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: Any) -> Any:
        if index in self._kept:
            return self._kept[index]
        features = unpack(self._kind, self._front_end, self._stored[index])
        # Every fold reads the training clips again, but most test clips are read once.
        if index in self._seen and features.nbytes <= self._room:
            features.flags.writeable = False
            self._kept[index] = features
            self._room -= features.nbytes
        self._seen.add(index)
        return features
