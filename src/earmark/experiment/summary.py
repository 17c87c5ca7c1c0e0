"""An experiment's numbers: metrics, a ranking and verdicts on claims, all with paired intervals."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from earmark.experiment.design import MEAN, MEAN_UNSEEN, SETTING, SWEEP, Cell, Claim, Design
from earmark.experiment.metrics import METRICS, Measured
from earmark.scoring.bootstrap import Estimate, Interval
from earmark.storage.csv_files import read_frame

type Record = dict[str, Any]

_TEXT = (*Cell._fields, "metric", "claim", "better", "than", "verdict", "file", SWEEP)


class Summary:
    def __init__(self, design: Design, measured: Mapping[Cell, Mapping[str, Measured]]) -> None:
        self._design, self._measured = design, measured

    def metrics(self) -> list[Record]:
        return self._rows(details=False)

    def details(self) -> list[Record]:
        """Metrics of some of the clips, and the mean over the noises that no row trained in."""
        rows, design = self._rows(details=True), self._design
        for cells in design.rows().values() if len(design.unseen_tests()) > 1 else ():
            if unseen := [cell for cell in cells if cell.test in design.unseen_tests()]:
                mean = self._measured[unseen[0]][design.metric]._replace(
                    estimate=self._mean(unseen)
                )
                rows.append(self._row(unseen[0]._replace(test=MEAN_UNSEEN), design.metric, mean))
        return rows

    def ranking(self) -> list[Record]:
        """Rows by their mean over the test conditions, and how far each lies behind the best."""
        name, metric = self._design.metric, METRICS[self._design.metric]
        means = {row: self._mean(cells) for row, cells in self._design.rows().items()}
        sign = -1 if metric.higher_is_better else 1
        best, *others = sorted(means, key=lambda row: sign * np.nan_to_num(means[row].samples[0]))
        behind = {row: metric.gain(means[best], means[row]).interval() for row in others}
        return [
            {"system": row[0], "train": row[1], "metric": name}
            | means[row].interval()._asdict()
            | dict(zip(("behind", "behind_low", "behind_high"), gap, strict=True))
            | self._design.sweep_columns(row[0])
            for row, gap in ({best: Interval(0.0, 0.0, 0.0)} | behind).items()
        ]

    def differences(self) -> list[Record]:
        return [*self._check(claim) for claim in self._design.claims]

    def _rows(self, details: bool) -> list[Record]:
        return [
            self._row(cell, name, found)
            for cell in self._design.cells
            for name, found in self._measured[cell].items()
            if METRICS[name].is_detail == details
            and not (details and np.isnan(found.estimate.samples[0]))
        ]

    def _check(self, claim: Claim) -> Iterator[Record]:
        gains = {
            pair[0].test: METRICS[claim.metric].gain(
                *(self._measured[cell][claim.metric].estimate for cell in pair)
            )
            for pair in claim.pairs
        }
        for test, estimate in ({MEAN: Estimate.mean(list(gains.values()))} | gains).items():
            gain = estimate.interval()
            yield {
                **{"claim": claim.text, "better": claim.better, "than": claim.than, "test": test},
                **{"metric": claim.metric, **gain._asdict(), "verdict": verdict(gain)},
            }

    def _mean(self, cells: Sequence[Cell]) -> Estimate:
        return Estimate.mean([self._measured[cell][self._design.metric].estimate for cell in cells])

    def _row(self, cell: Cell, metric: str, found: Measured) -> Record:
        return {
            **cell._asdict(),
            "metric": metric,
            **found.estimate.interval()._asdict(),
            "n": found.tested,
            **self._design.sweep_columns(cell.system),
        }


def verdict(gain: Interval) -> str:
    """`gain` is positive where the claim's favourite is ahead. An exact tie decides nothing."""
    if gain.ci_low > 0:
        return "holds"
    return "fails" if gain.ci_high <= 0 and gain.ci_low < 0 else "undecided"


def read_results(path: str | Path) -> pd.DataFrame:
    """Any of an experiment's CSVs. Names and swept settings stay as written."""
    settings = [name for name in pd.read_csv(path, nrows=0) if name.startswith(SETTING)]
    return read_frame(path, [*_TEXT, *settings])
