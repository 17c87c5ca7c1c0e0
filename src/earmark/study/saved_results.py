"""A study's results as one DataFrame."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import pandas as pd

from earmark.errors import EarmarkError, unknown
from earmark.experiment.design import SETTING, Cell
from earmark.experiment.event_task import Detections
from earmark.experiment.summary import read_results
from earmark.storage.csv_files import read_frame
from earmark.study.config_files import typed
from earmark.study.layout import RESULT_TABLES


def _read_scores(file: Path) -> pd.DataFrame:
    return read_frame(file, ("fold", "path", "label", "predicted")).astype({"clip": int})


# Each is named for the folder under work/ that holds it, in a file for each cell.
_OUTPUTS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "scores": _read_scores,
    "detections": lambda file: Detections.load(file).table,
}


def load_results(folder: str | PathLike[str], table: str = "metrics") -> pd.DataFrame:
    """One table of every experiment in `folder`, which is results/<name> or one experiment's.

    `table` is metrics, details, ranking, differences or cost; or scores, with a row for each
    tested clip; or detections. The first column names the experiment.
    """
    if table not in (tables := [*RESULT_TABLES, *_OUTPUTS]):
        raise EarmarkError(unknown("table", table, tables))
    found = [*Path(folder).glob("metrics.csv"), *sorted(Path(folder).glob("*/metrics.csv"))]
    frames = {
        file.absolute().parent.name: frame
        for file in found
        if (frame := _of_experiment(file.absolute().parent, table)) is not None
    }
    if not frames:
        raise EarmarkError(
            f"{folder}: it holds no {table}. Name results/<name> of a study that has made some."
        )
    whole = pd.concat(frames, names=["experiment"]).reset_index(0).reset_index(drop=True)
    for column in whole.columns[whole.columns.str.startswith(SETTING)]:
        whole[column] = whole[column].map(_setting, "ignore").infer_objects()
    return whole.astype({"n": int} if "n" in whole else {})


def _setting(text: str) -> object:
    """Only a setting that was not swept is missing: grouping would silently drop a swept null."""
    return text if text == "null" else typed(text or None)


def _of_experiment(folder: Path, table: str) -> pd.DataFrame | None:
    path = folder / f"{'cells' if table in _OUTPUTS else table}.csv"
    if not path.exists():
        raise EarmarkError(f"{path}: it is missing. Run the study again.")
    rows = read_results(path)
    if table not in _OUTPUTS:
        return rows
    rows = rows[rows["file"].str.startswith(f"work/{table}/")]
    if rows.empty:
        return None
    outputs = pd.concat({file: _OUTPUTS[table](folder.parent / file) for file in rows["file"]})
    joined = rows.merge(outputs.droplevel(1), left_on="file", right_index=True)
    return joined[[*Cell._fields, *outputs, *rows.columns.drop([*Cell._fields, "file"])]]
