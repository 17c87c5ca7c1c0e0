"""Labels that mean something to earmark."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

UNSURE = "?"  # a span that is neither trained on nor scored
BACKGROUND = "background"  # the class of what lies between a recording's events
UNNAMED = "event"  # the class of a corpus whose regions were marked but never named
BACKGROUND_NAMES = (BACKGROUND, "other", "noise", "negative", "silence")


def composed(label: str) -> str:
    """macOS and editors spell the same accents and spaces with different code points."""
    return unicodedata.normalize("NFC", label).replace("\xa0", " ")


def background_classes(classes: Sequence[str]) -> list[str]:
    """Those whose names say that they are no events, unless that would leave none to detect."""
    named = [label for label in classes if label.strip().lower() in BACKGROUND_NAMES]
    if len(named) < len(classes):
        return named
    return [BACKGROUND] if BACKGROUND in classes and len(classes) > 1 else []


def spelling_warnings(classes: Sequence[str]) -> list[str]:
    """One for each set of labels that differ only in case or spaces."""
    spellings = defaultdict(list)
    for label in classes:
        spellings["".join(label.casefold().split())].append(f"'{label}'")
    return [
        f"{' and '.join(alike)} count as different classes. Merge them if they are one."
        for alike in spellings.values()
        if len(alike) > 1
    ]
