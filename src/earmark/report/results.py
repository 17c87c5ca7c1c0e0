"""One experiment's result files, ready to present."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from earmark.corpus.audit import IN_BLOCKS
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import cross_validation, unchecked
from earmark.experiment.design import METRIC_COLUMNS, Cell, View, from_plain
from earmark.experiment.metrics import METRICS, tabled
from earmark.experiment.summary import read_results
from earmark.messages import listed
from earmark.scenes.conditions import AUGMENTED, CLEAN, MATCHED
from earmark.scoring.bootstrap import Interval

CAPTIONS = "captions.json"  # beside an experiment's figures
KEY = [*Cell._fields, "metric"]
type RowKey = tuple[str, str]  # a system and its training condition
_SWEPT = "A sweep's best setting is chosen on the test audio, so its figure is optimistic."


def interval_of(row: Any, columns: tuple[str, ...] = Interval._fields) -> Interval:
    return Interval(*(float(row[column]) for column in columns))


def in_condition(test: str) -> str:
    return "on clean audio" if test == CLEAN else f"in {test}"


class Results:
    """`view` is what `Plan.view` returned, after a round trip through JSON."""

    def __init__(self, view: dict[str, Any], files: Mapping[str, str], manifest: Manifest) -> None:
        self.view, self._files, self.manifest = from_plain(View, view), files, manifest
        self.design = self.view.design
        self.metrics = tabled(self.design.task, self.design.target)
        self.main = METRICS[self.design.metric]
        self.rows = self.design.rows()

    def read(self, name: str) -> pd.DataFrame:
        return read_results(self._files[name])

    @cached_property
    def values(self) -> pd.DataFrame:
        """Every measured value, one a row, beside the published one if there is any."""
        frames = (self.read("metrics"), self.read("details"))
        measured = pd.concat([frame for frame in frames if len(frame)])[list(METRIC_COLUMNS[:-1])]
        published = pd.DataFrame(self.view.published, columns=list(METRIC_COLUMNS[:5]), dtype=str)
        published["published"] = published.pop("value").astype(float)
        return measured.merge(published.drop_duplicates(KEY, keep="last"), "left", KEY)

    @cached_property
    def measured(self) -> dict[tuple[Cell, str], Interval]:
        return {
            (Cell(row["system"], row["train"], row["test"]), row["metric"]): interval_of(row)
            for row in self.values.to_dict("records")
        }

    @cached_property
    def ranking(self) -> dict[RowKey, dict[str, Any]]:
        """Each row's line of ranking.csv, the best first."""
        lines = self.read("ranking").to_dict("records")
        return {(line["system"], line["train"]): line for line in lines}

    @property
    def winner(self) -> RowKey:
        return next(iter(self.ranking))

    @cached_property
    def winning_cells(self) -> list[Cell]:
        """The winner's cells, from the easiest test condition to the hardest."""
        sign = -1 if self.main.higher_is_better else 1
        return sorted(
            self.rows[self.winner],
            key=lambda cell: sign * self.measured[cell, self.design.metric].value,
        )

    @property
    def easy_and_hard_cells(self) -> list[Cell]:
        """The winner on clean audio, or failing that at its best; then at its worst elsewhere."""
        cells = self.winning_cells
        first = next((cell for cell in cells if cell.test == CLEAN), cells[0])
        return [first, *[cell for cell in cells if cell != first][-1:]]

    @cached_property
    def data_caveats(self) -> list[str]:
        manifest, rare = self.manifest, []
        if self.view.split == "folds":
            rare = unchecked(manifest, cross_validation(manifest, manifest.column("fold")))
        caveats = {
            "The corpus is ungrouped, which may flatter these results.": not manifest.grouped,
            IN_BLOCKS: manifest.in_blocks,
            f"Too rare to be tested where they were trained on: {listed(rare)}.": rare,
        }
        return [caveat for caveat, applies in caveats.items() if applies]

    @property
    def caveats(self) -> list[str]:
        """What every table and figure of the experiment must say."""
        swept = _SWEPT if self.design.sweeps else ""
        return list(filter(None, [self.view.synthetic, *self.data_caveats, swept]))

    def row_name(self, row: RowKey) -> str:
        """The system, with its training condition where a reader could not assume it."""
        system, train = row
        is_alone = sum(other == system for other, _ in self.rows) == 1
        return system if is_alone and train in (CLEAN, AUGMENTED, MATCHED) else f"{system}@{train}"
