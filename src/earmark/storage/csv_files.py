"""CSV that is safe to open in a spreadsheet and reads back unchanged, as rows or pandas frames."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

lazy import pandas as pd

_FORMULA = re.compile(r"'*(?![+-]?(\d+(\.\d+)?)?\Z)[=+\-@\t\r]")


def escaped(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """Undo `escaped`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_row(stream: TextIO, cells: Iterable[Any]) -> None:
    safe = (escaped(cell) if isinstance(cell, str) else cell for cell in cells)
    line = io.StringIO()
    csv.writer(line).writerow(safe)  # told to end lines in LF, it would not quote a CR
    stream.write(line.getvalue().removesuffix("\r\n") + "\n")


def write_csv(
    path: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] | None = None
) -> None:
    """Write `rows`; `columns` default to the first row's keys."""
    columns = columns or list(rows[0])
    with path.open("w", errors="backslashreplace", newline="") as file:
        write_row(file, columns)
        for row in rows:
            write_row(file, (row[column] for column in columns))


def read_csv(path: str | Path) -> list[dict[str, str]]:
    """Read what `write_csv` wrote, every cell as text."""
    with Path(path).open(newline="") as file:
        header, *rows = (list(map(unescaped, row)) for row in csv.reader(file))
    return [dict(zip(header, row, strict=True)) for row in rows]


def is_new_or_has_columns(path: Path, columns: Sequence[str]) -> bool:
    """Whether writing such a CSV at `path` would spare the user's other files."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        return file.readline(200).strip() in (b"", ",".join(columns).encode())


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
    path.write_text(as_csv(frame), errors="backslashreplace", newline="")
