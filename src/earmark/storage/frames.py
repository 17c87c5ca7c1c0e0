"""CSV files as pandas frames."""

import io
from collections.abc import Collection
from itertools import chain
from pathlib import Path

import pandas as pd

from earmark.storage.csv_io import unescaped, write_row


def read_frame(path: str | Path, text: Collection[str]) -> pd.DataFrame:
    """The `text` columns stay as written, even `NA` or `007`. The rest are numbers."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return frame.apply(
        lambda column: (
            column.map(unescaped)
            if column.name in text
            else column.replace("", "nan").astype(float)
        )
    )


def as_csv(frame: pd.DataFrame) -> str:
    """Safe to open in a spreadsheet. Undefined numbers are left empty."""
    text = io.StringIO()
    cells = frame.astype(object).where(frame.notna(), "")
    for row in chain([frame.columns], cells.itertuples(index=False)):
        write_row(text, row)
    return text.getvalue()


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    path.write_text(as_csv(frame), encoding="utf-8", errors="backslashreplace", newline="")
