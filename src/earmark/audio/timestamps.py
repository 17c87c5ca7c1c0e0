"""Where a container's timestamps show that time passed without sound."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from earmark.audio.recording import Gap

Frame = TypeVar("Frame")

_JITTER_SECONDS = 0.1
_LOOKAHEAD_SECONDS = 12  # longer than a Matroska cluster, whose frames share one timestamp
# Silence costs time to search, so a file gets no more of it than this plus its own length.
_MAX_FILLED_SECONDS = 12 * 3600


class Stamped(NamedTuple, Generic[Frame]):
    frame: Frame
    start: float | None  # seconds, if the container says
    seconds: float
    damage: str | None = None  # what was wrong with the data just before it


def with_gaps(frames: Iterator[Stamped[Frame]], origin: float) -> Iterator[Frame | Gap]:
    """The frames, with the gaps that put each at its time after `origin`."""
    due, played, filled, usual_lag = origin, 0.0, 0.0, 0.0
    ahead: deque[Stamped[Frame]] = deque()
    while stamped := ahead.popleft() if ahead else next(frames, None):
        frame, start, seconds, damage = stamped
        lag = usual_lag if start is None else start - due
        if abs(lag) > _JITTER_SECONDS:
            lag = _lasting_lag(lag, due + seconds, ahead, frames)
        if lag > _MAX_FILLED_SECONDS + played - filled:
            yield Gap(0.0, f"a jump of {lag / 3600:.1f} h, left out of later times,")
        elif damage or lag > _JITTER_SECONDS:
            # Clocks drift apart, and a sound track may start late. Neither loses any sound.
            sudden = lag - usual_lag > _JITTER_SECONDS and played > _JITTER_SECONDS
            filled += max(lag, 0.0)
            yield Gap(max(lag, 0.0), damage or ("a dropout" if sudden else None))
        if damage or abs(lag) > _JITTER_SECONDS:  # going back means that a new part has begun
            due, lag = due + lag, 0.0
        yield frame
        due, played, usual_lag = due + seconds, played + seconds, lag


def _lasting_lag(
    lag: float, due: float, ahead: deque[Stamped[Frame]], frames: Iterator[Stamped[Frame]]
) -> float:
    """The least lag of the next seconds: after a corrupt or late timestamp, it comes back."""
    index, until = 0, due + _LOOKAHEAD_SECONDS
    while due < until and abs(lag) > _JITTER_SECONDS:
        if index == len(ahead):
            if (following := next(frames, None)) is None:
                break
            ahead.append(following)
        _, start, seconds, _ = ahead[index]
        if start is not None and abs(start - due) < abs(lag):
            lag = start - due
        index, due = index + 1, due + seconds
    return lag
