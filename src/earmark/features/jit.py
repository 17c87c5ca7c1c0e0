"""One way to compile a loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba


def compiled[Loop: Callable[..., Any]](loop: Loop) -> Loop:
    """Compile on first use, keep the machine code on disk, and release the GIL."""
    options = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        dispatcher = numba.njit(cache=True, **options)(loop)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(Loop, numba.njit(**options)(loop))
    with suppress(AttributeError):  # numba has no public way to make its cache optional
        cache = dispatcher._cache
        cache.load_overload = _optional(cache.load_overload)
        cache.save_overload = _optional(cache.save_overload)
    return cast(Loop, dispatcher)


def _optional(use_cache: Callable[..., Any]) -> Callable[..., Any]:
    """A full disk or a damaged cache costs a compilation, and not the command."""

    def attempt(*arguments: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return use_cache(*arguments)
        return None

    return attempt
