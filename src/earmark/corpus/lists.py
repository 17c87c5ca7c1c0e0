"""CSV lists as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from earmark.errors import EarmarkError, raise_all
from earmark.storage.files import SAVE_AS_UTF8, read_text

MAX_LIST_MEGABYTES, MAX_LIST_ROWS = 50, 500_000
_MAX_ROWS_ABOVE_HEADER = 200
SECONDS = re.compile(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    where: str  # such as "clips.csv, line 7"
    cells: dict[str, str]  # by column_key
    delimiter: str

    def having(self, **cells: str) -> Self:
        return replace(self, cells=self.cells | cells)

    def shifted(self, seconds: float) -> Self:
        start, end = (
            max(0, round((self.seconds(name) or 0) + seconds, 9)) for name in ("start", "end")
        )
        return self.having(start=repr(start), end=repr(end))

    def path(self, root: Path, written: str) -> Path:
        if not written:
            raise EarmarkError(f"{self.where}: the path is empty. Fill it in or delete the row.")
        return root / written.replace("\\", "/")

    def seconds(self, column: str) -> float | None:
        """A time such as 1.5, 1,5 or 2:01.5; None if the cell is empty."""
        if not (text := self.cells.get(column, "")):
            return None
        thousands = self.delimiter == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)
        if thousands or not SECONDS.fullmatch(text):
            raise EarmarkError(
                f"{self.where}: {column} is '{text}', which is not clearly a time. "
                "Write seconds from the start of the file, such as 1.25."
            )
        parts = text.replace(",", ".").split(":")
        return float(sum(float(part) * 60**place for place, part in enumerate(reversed(parts))))


class Sheet(NamedTuple):
    names: dict[str, str]  # as written, by column_key
    rows: list[Row]


@lru_cache(1024)
def column_key(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().lower())


def read_list(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the header, which is the first row that holds every required column."""
    sheet = read_sheet(path, list_text(path), set(required).issubset)
    if not (sheet and sheet.rows):
        raise no_rows(path) if sheet else no_header(path, required)
    return sheet.rows


def list_text(path: Path) -> str:
    text = read_text(path, MAX_LIST_MEGABYTES, "Split it.")
    if text.count("\n") > MAX_LIST_ROWS + 1:
        raise EarmarkError(f"{path}: it may have {MAX_LIST_ROWS:,} rows at most. Split it.")
    return text


def read_sheet(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """None if no row near the top is a header, whichever delimiter is tried."""
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in islice(reader, _MAX_ROWS_ABOVE_HEADER):
                if is_header(header := [column_key(cell) for cell in cells]):
                    lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
                    names = dict(zip(header, map(str.strip, cells), strict=True))
                    return Sheet(names, _rows(path, header, lines, delimiter))
        except csv.Error:
            continue
    return None


def no_header(path: Path, required: Collection[str], otherwise: str = "") -> EarmarkError:
    return EarmarkError(
        f"{path}: no row holds the columns {', '.join(required)}. {otherwise}Add a header, or "
        f"name yours under `columns` in the config. If it has one: {SAVE_AS_UTF8}"
    )


def no_rows(path: Path) -> EarmarkError:
    return EarmarkError(f"{path}: there are no rows below the header. List the recordings.")


def _rows(
    path: Path, header: list[str], lines: list[tuple[int, list[str]]], delimiter: str
) -> list[Row]:
    problems = [
        f"{path}: the column '{name}' appears twice. Keep one."
        for name in sorted(set(header))
        if name and header.count(name) > 1
    ]
    rows = []
    for number, cells in lines:
        where = f"{path}, line {number}"
        if any(cells[len(header) :]):
            problems.append(
                f"{where}: there are more cells than columns. "
                f"Put quotes around any cell that holds {delimiter!r}."
            )
        elif any("\n" in cell and cell.count(delimiter) >= len(header) - 1 for cell in cells):
            problems.append(f"{where}: a quote left open above swallows rows. Close it.")
        elif any(cells) and not _repeats(header, cells):
            padded = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            rows.append(Row(where, padded, delimiter))
    raise_all(problems)
    return rows


def _repeats(header: list[str], cells: list[str]) -> bool:
    return column_key(cells[0]) == header[0] and list(map(column_key, cells)) == header
