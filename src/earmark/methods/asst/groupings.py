"""The search over binary groupings of classes in Ng et al.'s Algorithm 2."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

Grouping = tuple[int, ...]  # the classes on the positive side


def best_grouping(
    classes: Sequence[int],
    merits: Callable[[list[Grouping]], Sequence[float]],
    exhaustive_up_to: int,
) -> Grouping:
    """Try every grouping of a few classes. For more, grow one side while that helps."""
    if len(classes) <= exhaustive_up_to:
        # The last class stays on the negative side, so no grouping is tried twice.
        sizes = range(1, len(classes))
        candidates = [side for size in sizes for side in combinations(classes[:-1], size)]
        return candidates[int(np.argmax(merits(candidates)))]
    best: Grouping = ()
    best_merit = -np.inf
    while len(best) < len(classes) - 1:
        candidates = [(*best, added) for added in classes if added not in best]
        scores = merits(candidates)
        if max(scores) <= best_merit:
            break
        best, best_merit = candidates[int(np.argmax(scores))], max(scores)
    return best
