"""The one error type that users meet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches


class EarmarkError(Exception):
    """Bad input. The message names the file, row or key, and the remedy."""


type OnError = Callable[[EarmarkError], None] | None


def reporting[Item](stream: Iterable[Item | EarmarkError], on_error: OnError) -> Iterator[Item]:
    """The stream without its problems, each of which goes to `on_error` or else is raised.

    Within earmark a problem that spares the other files is a value. Here it reaches the caller.
    """
    for one in stream:
        if not isinstance(one, EarmarkError):
            yield one
        elif on_error:
            on_error(one)
        else:
            raise one


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is not a valid `kind`, and what might have been meant."""
    choices = sorted(valid)
    if nearest := get_close_matches(name, choices, n=1):
        return f"unknown {kind} '{name}'. Did you mean '{nearest[0]}'?"
    return f"unknown {kind} '{name}'. Choose from: {', '.join(choices) or '(none defined)'}."


def raise_all(problems: Sequence[str]) -> None:
    """Report every problem at once, so that one round of fixes is enough."""
    if len(problems) == 1:
        raise EarmarkError(problems[0])
    if problems:
        raise EarmarkError("\n  ".join([f"{len(problems)} problems:", *problems]))
