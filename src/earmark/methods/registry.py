"""The methods by name. Adding one takes a module and a line here."""

from dataclasses import asdict
from importlib import import_module
from typing import Any

from earmark.errors import EarmarkError, unknown
from earmark.features.settings import FrontEnd
from earmark.methods.base import System

# Named, not imported, so that a job loads and depends on only the method that it runs.
METHODS = {
    "asst": "earmark.methods.asst.system:Asst",
    "duration": "earmark.methods.duration:Duration",
    "fusion": "earmark.methods.fusion:Fusion",
    "robust": "earmark.methods.robust.system:Robust",
    "sep": "earmark.methods.sep.system:Sep",
}
TRAINS_AUGMENTED = frozenset({"robust"})

Spec = dict[str, Any]  # an untrained system as plain data: its method and every setting


def method_class(method: str) -> type[System]:
    if method not in METHODS:
        raise EarmarkError(unknown("method", method, METHODS.keys() - {"fusion"}))
    module, name = METHODS[method].split(":")
    found: type[System] = getattr(import_module(module), name)
    return found


def method_of(system: System) -> str:
    home = f"{type(system).__module__}:{type(system).__name__}"
    return next(method for method, place in METHODS.items() if place == home)


def describe(system: System) -> Spec:
    return {"method": method_of(system), **asdict(system)}


def build(spec: Spec) -> System:
    settings = {**spec, "front_end": FrontEnd(**spec["front_end"])}
    return method_class(settings.pop("method"))(**settings)
