"""An experiment spelled out as plain data, for the jobs that summarise it."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

lazy from pydantic import TypeAdapter

from earmark.experiment.metrics import Task, tabled
from earmark.scenes.conditions import AUGMENTED, MATCHED

MEAN, MEAN_UNSEEN = "mean", "mean of unseen"
SWEEP, SETTING = "sweep", "setting_"  # a column, and what the name of each after it begins with
METRIC_COLUMNS = ("system", "train", "test", "metric", "value", "ci_low", "ci_high", "n")
DIFFERENCE_COLUMNS = ("claim", "better", "than", "test", *METRIC_COLUMNS[3:7], "verdict")


class Cell(NamedTuple):
    system: str
    train: str
    test: str


class Claim(NamedTuple):
    text: str
    better: str
    than: str
    metric: str
    pairs: list[tuple[Cell, Cell]]  # the better and the worse cell, in each test condition


@dataclass(frozen=True)
class Design:
    task: Task
    cells: list[Cell]
    target: str | None  # the class to detect; None for recognition
    pooled: bool  # False for few-shot draws
    matched: bool  # each cell is tested as it was trained
    noisy_tests: list[str]
    seen: list[Cell]  # cells whose training used other segments of their test noise
    claims: list[Claim]
    in_scenes: bool = False  # its events are clips laid in noise
    # For each system that is a variant of a sweep: {"of": base, "settings": {setting: value}}.
    sweeps: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def metric(self) -> str:
        return tabled(self.task, self.target)[0]

    @property
    def runs_detectors(self) -> bool:
        """Whole models on audio, and not classifiers on features."""
        return self.task == "events"

    @property
    def beside_main(self) -> tuple[str, ...]:
        """Metrics without which the main one misleads."""
        return ("found", "false_alarms_per_hour") if self.runs_detectors else ()

    def tests(self) -> list[str]:
        return list(dict.fromkeys(cell.test for cell in self.cells))

    def unseen_tests(self) -> list[str]:
        return [test for test in self.noisy_tests if all(cell.test != test for cell in self.seen)]

    def rows(self) -> dict[tuple[str, str], list[Cell]]:
        """The cells of each table row, by system and training condition."""
        rows = defaultdict(list)
        for cell in self.cells:
            rows[self.row_of(cell)].append(cell)
        return dict(rows)

    def swept_settings(self) -> list[str]:
        return sorted({*sweep["settings"] for sweep in self.sweeps.values()})

    def sweep_columns(self, system: str) -> dict[str, str]:
        """The sweep columns of a system's result rows; none if the experiment sweeps nothing."""
        sweep = self.sweeps.get(system, {"of": "", "settings": {}})
        values = {
            SETTING + name: setting_text(sweep["settings"].get(name, ""))
            for name in self.swept_settings()
        }
        return {SWEEP: sweep["of"], **values} if self.sweeps else {}

    def row_of(self, cell: Cell) -> tuple[str, str]:
        matched = self.matched and cell.test in (cell.train, MEAN_UNSEEN)
        return cell.system, MATCHED if matched and cell.train != AUGMENTED else cell.train


@dataclass(frozen=True)
class View:
    """What tables, figures and the report need to present an experiment."""

    name: str
    title: str
    paper: str
    corpus: str  # the one that is tested
    split: str
    shots: int | None
    self_training: list[str]  # systems
    adapting: bool
    synthetic: str  # a sentence on what part of the audio is generated, if any is
    design: Design
    published: list[dict[str, str]]


def from_plain[Kind](kind: type[Kind], plain: dict[str, Any]) -> Kind:
    """Undo a round trip through JSON."""
    return TypeAdapter(kind).validate_python(plain)


def setting_text(value: Any) -> str:
    """As a config would have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
