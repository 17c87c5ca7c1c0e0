"""Reporting bad files in the order given, although they are read ahead."""

from collections.abc import Iterator
from typing import TypeVar

from earmark.commands.inputs import OnError, report_error
from earmark.errors import EarmarkError

Item = TypeVar("Item")


class ErrorQueue:
    def __init__(self, on_error: OnError) -> None:
        self._on_error = on_error
        self._held: list[EarmarkError] | None = None

    def report(self, error: EarmarkError) -> None:
        if self._held is None:
            report_error(error, self._on_error)
        else:
            self._held.append(error)

    def interleaved(self, items: Iterator[Item]) -> Iterator[Item | EarmarkError]:
        """The items, each after the errors that producing it reported, for the caller to report."""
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
