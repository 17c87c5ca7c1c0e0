"""Ctrl-C and SIGTERM as the end of the audio, so that what was read is still finished."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Woken(BaseException):
    """Breaks a wait, which Python would otherwise resume after the signal."""


class Stop:
    """A request to stop listening, which may come at any moment."""

    def __init__(self) -> None:
        self.requested = False
        self.signal = 0  # that made the request, if one did
        self.cut_short = False  # whether it left recorded audio unsearched
        self._waiting = False

    @contextmanager
    def on_signals(self) -> Iterator[Stop]:
        """Let Ctrl-C and SIGTERM make the request. A second Ctrl-C ends the process at once."""
        numbers = (signal.SIGINT, signal.SIGTERM)
        before = {number: signal.getsignal(number) for number in numbers}
        for number in numbers:
            if before[number] != signal.SIG_IGN:
                signal.signal(number, self._handle)
        try:
            yield self
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def wait_for[Result](self, blocking: Callable[[], Result], otherwise: Result) -> Result:
        """The result of `blocking`, unless the request comes first."""
        try:
            try:
                self._waiting = True
                return otherwise if self.requested else blocking()
            finally:
                self._waiting = False
        except _Woken:
            return otherwise

    def _handle(self, number: int, frame: object) -> None:
        self.requested, self.signal = True, number
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        if self._waiting:
            self._waiting = False
            raise _Woken
