"""Arguments that select a study: `--config KEY=VALUE`, and the commands that build its models.

Values are read as text. Snakemake would make 202410 of 2024_10, and 1.1 of 1.10.
"""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from earmark.errors import EarmarkError
from earmark.scenes.conditions import CLEAN
from earmark.study.config import anchored
from earmark.study.layout import Layout, default_config
from earmark.study.plan import Plan
from earmark.study.reading import merged

_ENTRY = re.compile(r"([A-Za-z_][\w-]*)=(.*)", re.DOTALL)
_STRUCTURED = re.compile(r"\[.*\]|\{.*\}|\".*\"|'.*'", re.DOTALL)


def parse_overrides(entries: Iterable[str]) -> dict[str, Any]:
    """Lists, mappings and quoted text are YAML. The config's schema gives values their types."""
    overrides: dict[str, Any] = {}
    for entry in entries:
        if not (match := _ENTRY.fullmatch(entry)):
            raise EarmarkError(f"--config: '{entry}' sets nothing. Write it as KEY=VALUE.")
        key, text = match.groups()
        value = text or None
        if _STRUCTURED.fullmatch(text.strip()):
            try:
                value = yaml.load(text, yaml.BaseLoader)
            except yaml.YAMLError:
                raise EarmarkError(f"--config: {key} is not valid YAML. Correct it.") from None
        overrides = merged(overrides, {key: value})
    return overrides


def as_arguments(overrides: Mapping[str, Any]) -> list[str]:
    """Entries that Snakemake reads back unchanged, here and on a cluster's nodes."""
    # The spaces keep it from stripping the quotes.
    return [
        f"{key}=" if value is None else f"{key}= {json.dumps(value, ensure_ascii=False)} "
        for key, value in overrides.items()
    ]


def build_commands(plan: Plan, layout: Layout, experiment: str) -> list[dict[str, str]]:
    """One for each row, since the winner is not known yet. They run in the study's folder."""
    settings, flags, builds = plan.study.experiments[experiment], _config_flags(plan), []
    for (system, row_train), cells in plan.designs[experiment].rows().items():
        recipe, train = plan.systems[system], cells[0].train
        name = system if train == (recipe.train or CLEAN) else f"{system}@{train}"
        target = layout.deployed.format(corpus=settings.corpus, system=name)
        advice = {
            f"It was trained afresh for each test condition; this is the model for {train}.": (
                len({cell.train for cell in cells}) > 1
            ),
            "Then give the model audio from its new place, with earmark adapt.": recipe.stream,
        }
        builds.append(
            {
                "system": system,
                "train": row_train,
                "obstacle": recipe.unstorable,
                "command": shlex.join(["earmark", "run", target, *flags]),
                "advice": " ".join(text for text, applies in advice.items() if applies),
            }
        )
    return builds


def program() -> str:
    """What starts this very earmark in a shell whose environment is not activated."""
    script = Path(sys.executable).with_name("earmark")
    return shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "earmark"])


def _config_flags(plan: Plan) -> list[str]:
    """What selects this same study again."""
    files, here, flags = [file.absolute() for file in plan.files], Path.cwd(), []
    if files != [default_config(here)]:
        nearest = (file.relative_to(here) if file.is_relative_to(here) else file for file in files)
        flags += ["--configfile", *map(str, nearest)]
    if overrides := sorted(anchored(plan.overrides, here).items()):
        flags += ["--config", *(f"{key}={_as_typed(value)}" for key, value in overrides)]
    return flags


def _as_typed(value: object) -> str:
    """The shortest text that `parse_overrides` reads back as `value`."""
    if value is None:
        return ""
    is_plain = isinstance(value, str) and value.strip()[:1] not in "[{\"'"
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False, sort_keys=True)
