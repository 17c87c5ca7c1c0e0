"""Bytes from disks that fail in places, and from pipes that cannot seek."""

import errno
import io
import os
from collections.abc import Callable, Iterator
from typing import Any

_SECTOR = 4096
_READ_BYTES = 2**20


class Window(io.RawIOBase):
    """A range of an open file, as a file of its own. Unreadable sectors come as zeros."""

    def __init__(self, descriptor: int, start: int, end: int) -> None:
        self.size = end - start
        self.bad_sectors: set[int] = set()
        self._descriptor, self._start, self._position = descriptor, start, 0

    def part(self, start: int, end: int) -> Window:
        return Window(self._descriptor, self._start + start, self._start + end)

    def at(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes, without moving."""
        count = max(0, min(count, self.size - offset))
        offset += self._start
        in_sector = min(count, _SECTOR - offset % _SECTOR)
        for attempt in (count, in_sector):
            try:
                return os.pread(self._descriptor, attempt, offset)
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
        self.bad_sectors.add(offset // _SECTOR)
        return bytes(in_sector)

    def find_all(self, marker: bytes) -> Iterator[int]:
        offset, kept = 0, b""
        while chunk := self.at(offset, _READ_BYTES):
            searched, found = kept + chunk, -1
            while (found := searched.find(marker, found + 1)) >= 0:
                yield offset - len(kept) + found
            offset, kept = offset + len(chunk), searched[1 - len(marker) :]

    def read(self, size: int = -1, /) -> bytes:
        data = self.at(self._position, self.size if size < 0 else size)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class Lookahead:
    """A stream whose next bytes can be looked at before they are taken."""

    def __init__(self, read: Callable[[int], bytes], stalls: Callable[[], bool] = bool) -> None:
        """`stalls` waits a while for more bytes, and says whether none came."""
        self._read, self._stalls, self._held, self._ended = read, stalls, b"", False
        self.position = 0

    def stalls_before(self, least: int) -> bool:
        return len(self._held) < least and not self._ended and self._stalls()

    def arrived(self, least: int) -> bytes:
        """All that has come and is not taken. Waits for `least` bytes, or for the end."""
        chunks, count = [self._held] if self._held else [], len(self._held)
        while count < least and not self._ended:
            chunks.append(self._read(_READ_BYTES))
            count += len(chunks[-1])
            self._ended = not chunks[-1]
        self._held = b"".join(chunks)
        return self._held

    def peek(self, count: int, offset: int = 0) -> bytes:
        return self.arrived(offset + count)[offset : offset + count]

    def take(self, count: int) -> bytes:
        taken = self.peek(count)
        self._held = self._held[len(taken) :]
        self.position += len(taken)
        return taken

    def skip(self, count: int) -> None:
        while count and (taken := self.take(min(count, _READ_BYTES))):
            count -= len(taken)
