"""The finders by name. Adding one takes a folder and a line here."""

from dataclasses import asdict
from typing import Any

from earmark.detection.base import Finder
from earmark.registry import Registry

FINDERS = Registry[Finder](
    "finder",
    {
        "network": "earmark.detection.network.finder:Network",
        "energy": "earmark.detection.energy.finder:Energy",
    },
)
FORMAT_1_FINDER = {"finder": "energy"}

FinderSpec = dict[str, Any]  # an untrained finder as plain data: its name and every setting


def describe_finder(finder: Finder) -> FinderSpec:
    return {"finder": FINDERS.name_of(finder), **asdict(finder)}


def build_finder(spec: FinderSpec) -> Finder:
    settings = dict(spec)
    return FINDERS[settings.pop("finder")](**settings)
