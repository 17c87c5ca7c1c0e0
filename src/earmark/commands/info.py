"""`earmark info`."""

from typing import Any

from earmark.commands.inputs import PathLike, as_model
from earmark.detection.registry import describe_finder
from earmark.methods.registry import describe
from earmark.model.model import Model


def info(model: Model | PathLike) -> dict[str, Any]:
    """A model's classes and thresholds, how it was trained and how it did, as plain data."""
    model = as_model(model)
    return {
        "classes": model.classes,
        "background": model.background,
        "thresholds": {label: model.threshold(label) for label in model.event_classes},
        "system": describe(model.system),
        "finder": describe_finder(model.finder),
    } | {name: note for name, note in model.notes.items() if name != "heard"}
