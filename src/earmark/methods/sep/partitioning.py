"""Sound-event partitioning: many [mean, deviation] vectors from one event."""

from functools import lru_cache

import numpy as np

from earmark.arrays import Array
from earmark.seeds import generator


@lru_cache(maxsize=2048)
def averaging_rows(frames: int, partitions: int, repeats: int, seed: int) -> Array:
    """One row a partition, averaging its frames; the first row averages them all.

    The shuffle depends on the event's length alone, so an event scores the same in any company.
    """
    partitions = min(partitions, frames // 2)
    rows = [np.ones((1, frames), bool)]
    if partitions > 1:
        rng = generator(seed, "partitions", frames)
        shares = np.arange(frames) % partitions
        rows += [rng.permutation(shares) == np.arange(partitions)[:, None] for _ in range(repeats)]
    members = np.concatenate(rows)
    return np.asarray(members / members.sum(axis=1, keepdims=True), np.float32)


def partition_vectors(frames: Array, partitions: int, repeats: int, seed: int) -> Array:
    """From (frames, D) to (repeats * partitions + 1, 2 D); fewer rows for a very short event."""
    rows = averaging_rows(len(frames), partitions, repeats, seed)
    means = rows @ frames
    variances = np.maximum(rows @ (frames * frames) - means * means, 0)
    return np.concatenate([means, np.sqrt(variances)], axis=1)
