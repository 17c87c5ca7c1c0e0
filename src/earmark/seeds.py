"""Random draws that depend on what is drawn, never on what was drawn before."""

import hashlib

import numpy as np

type Random = np.random.Generator


def generator(*identity: str | int) -> Random:
    """The generator that belongs to `identity`, such as (seed, clip hash, condition)."""
    digest = hashlib.sha256("\0".join(map(str, identity)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))
