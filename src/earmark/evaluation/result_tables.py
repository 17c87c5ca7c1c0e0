"""A study's result CSVs as pandas frames."""

from pathlib import Path

import pandas as pd

from earmark.evaluation.design import SETTING, SWEEP, Cell
from earmark.storage.frames import read_frame

_TEXT = (*Cell._fields, "metric", "claim", "better", "than", "verdict", "file", SWEEP)


def read_results(path: str | Path) -> pd.DataFrame:
    """Any of an experiment's CSVs. Names and swept settings stay as written."""
    settings = [name for name in pd.read_csv(path, nrows=0) if name.startswith(SETTING)]
    return read_frame(path, [*_TEXT, *settings])
