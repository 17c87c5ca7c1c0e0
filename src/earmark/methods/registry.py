"""The methods by name. Adding one takes a folder and a line here."""

from dataclasses import asdict
from typing import Any

from earmark.features.settings import FrontEnd
from earmark.methods.base import System
from earmark.registry import Registry

METHODS = Registry[System](
    "method",
    {
        "robust": "earmark.methods.robust.system:Robust",
        "pretrained": "earmark.methods.pretrained.system:Pretrained",
        "asst": "earmark.methods.asst.system:Asst",
        "sep": "earmark.methods.sep.system:Sep",
        "duration": "earmark.methods.duration:Duration",
        "fusion": "earmark.methods.fusion:Fusion",
    },
    internal=["fusion"],
)

Spec = dict[str, Any]  # an untrained system as plain data: its method and every setting


def describe(system: System) -> Spec:
    return {"method": METHODS.name_of(system), **asdict(system)}


def build(spec: Spec) -> System:
    settings = {**spec, "front_end": FrontEnd(**spec["front_end"])}
    return METHODS[settings.pop("method")](**settings)
