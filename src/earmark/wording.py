"""Counts and lists, as people write them."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "no clips", "1 clip" or "12 clips". `plural` is for irregular nouns."""
    return f"{count or 'no'} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
