"""Joining pieces of audio without the click that would pass for a sound."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Signal


def spliced(parts: Sequence[Signal], fade: int) -> Signal:
    """Each part overlaps the one before by `fade` samples, at equal power."""
    rise = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32))
    joined, end = np.zeros(sum(len(part) - fade for part in parts) + fade, np.float32), 0
    for part in parts:
        if start := max(0, end - fade):
            joined[start:end] = joined[start:end] * rise[::-1] + part[:fade] * rise
        joined[end : start + len(part)] = part[end - start :]
        end = start + len(part)
    return joined
