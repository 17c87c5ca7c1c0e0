"""One experiment's result files, ready to present."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from earmark.corpus.audit import IN_BLOCKS
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import cross_validation, unchecked
from earmark.evaluation.design import METRIC_COLUMNS, Cell, Design
from earmark.evaluation.tasks.base import TASKS
from earmark.scoring.bootstrap import Interval
from earmark.storage.frames import read_frame

CAPTIONS = "captions.json"  # beside an experiment's figures
KEY = [*Cell._fields, "metric"]
_TEXT = (*KEY, "claim", "better", "than", "verdict")


def interval_of(row: Any, columns: tuple[str, ...] = Interval._fields) -> Interval:
    return Interval(*(float(row[column]) for column in columns))


class Results:
    """`view` is what `Plan.view` returned, after a round trip through JSON."""

    def __init__(self, view: dict[str, Any], sheets: Mapping[str, str], manifest: Manifest) -> None:
        self.view, self._sheets, self.manifest = view, sheets, manifest
        self.design = Design.from_plain(view["design"])
        self.task = TASKS[self.design.task]
        self.featured = Cell(*view["featured"])
        self.metrics = self.task.tabled(self.design.target)

    def sheet(self, name: str) -> pd.DataFrame:
        return read_frame(self._sheets[name], _TEXT)

    @cached_property
    def figures(self) -> pd.DataFrame:
        """Every measured figure, one a row, beside the published one if there is any."""
        sheets = (self.sheet("metrics"), self.sheet("details"))
        measured = pd.concat([sheet for sheet in sheets if len(sheet)]).drop(columns="n")
        published = pd.DataFrame(
            self.view["published"], columns=list(METRIC_COLUMNS[:5]), dtype=str
        )
        published["published"] = published.pop("value").astype(float)
        return measured.merge(published.drop_duplicates(KEY, keep="last"), "left", KEY)

    @cached_property
    def measured(self) -> dict[tuple[Cell, str], Interval]:
        return {
            (Cell(row["system"], row["train"], row["test"]), row["metric"]): interval_of(row)
            for row in self.figures.to_dict("records")
        }

    @property
    def featured_cells(self) -> list[Cell]:
        return next(cells for cells in self.design.rows().values() if self.featured in cells)

    @cached_property
    def caveats(self) -> list[str]:
        """What every table and figure of the experiment must say."""
        manifest, rare = self.manifest, []
        if self.view["split"] == "folds":
            rare = unchecked(manifest, cross_validation(manifest, manifest.column("fold")))
        caveats = {
            self.view["synthetic"]: self.view["synthetic"],
            "The corpus is ungrouped, which may flatter these results.": not manifest.grouped,
            IN_BLOCKS.replace(". ", ".\n"): manifest.in_blocks,
            f"Too rare to be tested where they were trained on: {', '.join(rare)}.": rare,
        }
        return [caveat for caveat, applies in caveats.items() if applies]

    def row_name(self, row: tuple[str, str]) -> str:
        """The system, with its training condition if that tells rows apart."""
        system, train = row
        return (
            f"{system} @ {train}" if len({train for _, train in self.design.rows()}) > 1 else system
        )
