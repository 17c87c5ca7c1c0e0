"""Reporting bad files in the order given, although they are read ahead."""

from collections.abc import Iterator
from typing import TypeVar

from earmark.commands.inputs import OnError, report
from earmark.errors import EarmarkError

Item = TypeVar("Item")


class FaultQueue:
    def __init__(self, on_error: OnError) -> None:
        self._on_error = on_error
        self._held: list[EarmarkError] | None = None

    def report(self, error: EarmarkError) -> None:
        if self._held is None:
            report(error, self._on_error)
        else:
            self._held.append(error)

    def among(self, items: Iterator[Item]) -> Iterator[Item | EarmarkError]:
        """The items, each after the faults met on the way to it, to be reported in their turn."""
        while True:
            held: list[EarmarkError] = []
            self._held = held
            try:
                item = next(items)
            except StopIteration:
                return
            finally:
                self._held = None
                yield from held
            yield item
