"""Sheets as pandas frames."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from earmark.storage.sheets import as_text, unescaped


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
    words = frame.select_dtypes(exclude=["number", "bool"])
    safe = words.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    return str(frame.assign(**safe).to_csv(index=False, lineterminator="\n"))


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    path.write_text(as_csv(frame), encoding="utf-8", errors="backslashreplace", newline="")
