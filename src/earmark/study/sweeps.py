"""From a system's `sweep` to a named variant for each combination of its values."""

import json
import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from earmark.errors import EarmarkError
from earmark.study.config_files import flattened, typed
from earmark.study.digests import digest

MAX_COMBINATIONS = 100
_LONGEST_NAME = 160  # a name becomes a folder's, which may have 255 bytes
_EXAMPLE = "as in `sweep: {C: [0.1, 1, 10]}`"


class Variant(NamedTuple):
    name: str  # depends on its own values alone, so that adding one renames nothing
    settings: dict[str, Any]  # numbers as numbers; a nested setting as `front_end.hop`
    changes: list[dict[str, Any]]  # each of them, in the form of a system's entry


def variants(base: str, sweep: Any) -> list[Variant]:
    at = f"systems.{base}.sweep"
    if not isinstance(sweep, Mapping):
        raise EarmarkError(f"{at}: give each setting a list of values, {_EXAMPLE}.")
    axes = dict(sorted(flattened(sweep), key=lambda axis: axis[0]))
    for setting, values in axes.items():
        if not isinstance(values, list) or not values:
            raise EarmarkError(f"{at}.{setting}: give a list of values, {_EXAMPLE}.")
    if (count := math.prod(map(len, axes.values()))) > MAX_COMBINATIONS:
        raise EarmarkError(
            f"{at}: it has {count} combinations, and {MAX_COMBINATIONS} is the most. "
            "Sweep fewer settings or values."
        )
    found: dict[str, Variant] = {}
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        changes = list(map(_nested, chosen, values, strict=False))
        variant = Variant(_name(base, typed(chosen)), typed(chosen), changes)
        # Some file systems ignore case.
        if found.setdefault(variant.name.casefold(), variant) is not variant:
            raise EarmarkError(f"{at}: it gives {variant.name} twice. Remove the repeated value.")
    return list(found.values())


def _nested(setting: str, value: Any) -> dict[str, Any]:
    key, _, inner = setting.partition(".")
    return {key: _nested(inner, value) if inner else value}


def _name(base: str, settings: dict[str, Any]) -> str:
    """No name of a user's holds `=`, so none can clash with these."""
    name = "-".join([base, *(f"{_word(key)}={_word(value)}" for key, value in settings.items())])
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}-{digest(settings)[:8]}"


def _word(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return "_".join(re.findall(r"[\w.+-]+", text, re.ASCII)) or "none"
