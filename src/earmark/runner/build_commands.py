"""The commands that the report offers, to build a study's models from any terminal."""

import json
import shlex
import sys
from pathlib import Path

from earmark.scenes.conditions import CLEAN
from earmark.study.config import anchored
from earmark.study.layout import Layout, default_config
from earmark.study.plan import Plan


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
                "arguments": shlex.join(["run", target, *flags]),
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
