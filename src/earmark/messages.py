"""Messages and progress, which go to stderr so that stdout holds only data."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from select import select
from typing import Any

lazy from rich import progress
lazy from rich.console import Console

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """For work that must go on even if its log is full or unread. Threads' lines stay whole."""
    with suppress(OSError):
        if select([], [2], [], 0)[1]:
            os.write(2, f"earmark: {message}\n".encode(errors="replace"))


class ProgressBar:
    """A live bar on a terminal; an occasional line in a log."""

    def __init__(self, title: str, total: int = 0, shown: bool = True) -> None:
        self.activity = ""
        self._title, self._total, self._shown = title, total, shown
        self._done, self._last_line = 0, -float("inf")
        self._live: Any = None

    def advance(self) -> None:
        self.update(self._done + 1, self._total)

    def update(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        if not self._shown:
            return
        if sys.stderr.isatty():
            self._draw()
        elif done == total or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{self._title}: {done} of {total}")
        if done == total:
            self.close()

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _draw(self) -> None:
        if not self._live:
            columns = (
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
            )
            self._live = progress.Progress(
                self._title, *columns, "{task.description}", console=Console(stderr=True)
            )
            self._live.add_task("")
            self._live.start()
        self._live.update(0, completed=self._done, total=self._total, description=self.activity)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "no clips", "1 clip" or "12 clips". `plural` is for irregular nouns."""
    return f"{count or 'no'} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
