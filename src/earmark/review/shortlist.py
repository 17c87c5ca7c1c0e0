"""A bounded choice among any number of items."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Shortlist(Generic[Item]):
    """Keeps the most doubtful. The fullest class gives way, so a common one hides no rare one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._heaps: dict[str, list[tuple[float, int, Item]]] = defaultdict(list)
        self._numbers = count()

    def __len__(self) -> int:
        return sum(map(len, self._heaps.values()))

    def __iter__(self) -> Iterator[Item]:
        return (item for heap in self._heaps.values() for *_, item in heap)

    def add(self, item: Item, label: str, doubt: float) -> Item | None:
        """Return the item that no longer fits, which may be this one."""
        heapq.heappush(self._heaps[label], (doubt, -next(self._numbers), item))
        if len(self) <= self._most:
            return None
        fullest = max(filter(None, self._heaps.values()), key=lambda own: (len(own), -own[0][0]))
        return heapq.heappop(fullest)[-1]
