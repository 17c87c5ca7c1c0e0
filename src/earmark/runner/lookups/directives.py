"""Small functions that the rules' directives are written with."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from earmark.errors import EarmarkError

Wildcards = Any
Settings = dict[str, Any]


@contextmanager
def stopping_on_bad_input() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def scaled(base: float, per_input_mb: float = 0.0) -> Callable[..., int]:
    """A resource that grows with a job's input, and with each retry."""
    return lambda wildcards, input, attempt: round(
        attempt * (base + (per_input_mb and per_input_mb * input.size_mb))
    )


def untracked(lookup: Callable[[Wildcards], Settings]) -> Callable[..., Settings]:
    """For where files lie, which changes no result.

    Snakemake keeps no record of a param whose function takes `input`.
    """
    return lambda wildcards, input: lookup(wildcards)
