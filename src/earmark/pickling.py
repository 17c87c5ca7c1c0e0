"""Pickling for forked workers. Arrays go through shared memory, since a pipe is slow."""

import io
import mmap
import pickle
from collections.abc import Iterable
from typing import Any, NamedTuple

_SLOT_BYTES = 8 * 2**20  # only the pages that are used take memory
_ALIGNMENT = 64


class Payload(NamedTuple):
    pickled: bytes
    slot: int | None
    spans: list[slice]  # where in the slot its arrays lie


class SharedPickler:
    """Made before the fork. Workers inherit the `shared` objects, so only their ids are sent."""

    def __init__(self, shared: Iterable[object], slots: int) -> None:
        self._shared = {id(one): one for one in shared}
        self._slots = [mmap.mmap(-1, _SLOT_BYTES) for _ in range(slots)]
        self._free = list(range(slots))

    def pack(self, content: object) -> Payload:
        """Arrays that find no room in a slot are pickled with the rest."""
        slot = self._free.pop() if self._free else None
        spans: list[slice] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            start = -(-spans[-1].stop // _ALIGNMENT) * _ALIGNMENT if spans else 0
            span = slice(start, start + len(buffer.raw()))
            if slot is None or span.stop > _SLOT_BYTES:
                return True
            self._slots[slot][span] = buffer.raw()
            spans.append(span)
            return False

        file = io.BytesIO()
        pickler = _Pickler(file, protocol=5, buffer_callback=stays_in_pickle)
        pickler.shared = self._shared
        pickler.dump(content)
        return Payload(file.getvalue(), slot, spans)

    def unpack(self, payload: Payload) -> Any:
        """Its arrays are valid until the sender releases it."""
        memory = memoryview(b"" if payload.slot is None else self._slots[payload.slot])
        buffers = [memory[span] for span in payload.spans]
        unpickler = _Unpickler(io.BytesIO(payload.pickled), buffers=buffers)
        unpickler.shared = self._shared
        return unpickler.load()

    def release(self, payload: Payload) -> None:
        if payload.slot is not None:
            self._free.append(payload.slot)


class _Pickler(pickle.Pickler):
    shared: dict[int, object]

    def persistent_id(self, one: object) -> int | None:
        return id(one) if id(one) in self.shared else None


class _Unpickler(pickle.Unpickler):
    shared: dict[int, object]

    def persistent_load(self, key: int) -> object:
        return self.shared[key]
