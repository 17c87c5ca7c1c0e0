"""`earmark info`."""

from typing import Any

from earmark.audio.sources import PathLike
from earmark.detection.finder import describe_finder
from earmark.methods.system import describe
from earmark.model.model import Model, as_model


def info(model: Model | PathLike) -> dict[str, Any]:
    """A model's classes and thresholds, how it was trained and how it did, as plain data."""
    model = as_model(model)
    return {
        "classes": model.classes,
        "background": model.background,
        "thresholds": {label: model.threshold(label) for label in model.event_classes},
        "rate": model.hearing.rate,
        "lowest_rate": model.hearing.lowest,
        "system": describe(model.system),
        "finder": describe_finder(model.finder),
    } | {name: note for name, note in model.notes.items() if name != "heard"}
