"""Labels that mean something to earmark."""

from collections.abc import Sequence

UNSURE = "?"  # a stretch that is neither trained on nor scored
BACKGROUND = "background"  # the class of what lies between a recording's events
UNNAMED = "event"  # the class of a corpus whose regions were marked but never named
BACKGROUND_NAMES = (BACKGROUND, "other", "noise", "negative", "silence")


def background_classes(classes: Sequence[str]) -> list[str]:
    """Those whose names say that they are no events, unless that would leave none to detect."""
    named = [label for label in classes if label.strip().lower() in BACKGROUND_NAMES]
    return named if len(named) < len(classes) else []
