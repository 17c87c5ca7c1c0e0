"""Results that depend on one clip alone, computed once however many folds hold that clip."""

import weakref
from collections.abc import Callable, Hashable

from earmark.arrays import Array

_results: dict[int, dict[Hashable, Array]] = {}


def keep(clip: Array) -> None:
    """Make `clip` read-only, so that what is computed from it can last as long as it does."""
    clip.flags.writeable = False
    _results[id(clip)] = {}
    weakref.finalize(clip, _results.pop, id(clip))


def reused(compute: Callable[[Array], Array], clip: Array, key: Hashable) -> Array:
    """`compute(clip)`. The `key` names the computation, with every setting that it reads."""
    results = _results.get(id(clip), {})
    if key not in results:
        results[key] = compute(clip)
    return results[key]
