"""Lists and label files of any usual layout, as rows under earmark's own column names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.corpus.lists import SECONDS, Row, column_key, list_text, no_header, rows_under_header
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.storage.csv_files import unescaped

COLUMNS = ("path", "label", "group", "fold", "start", "end")
VERDICT_COLUMNS = frozenset(("path", "start", "end", "detected", "verdict"))
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_IN_SECONDS = r"(_?time)?(_?[(\[]?(s|secs?|seconds)[)\]]?)?"
# For each of our columns, patterns for what other tools call it. The first that fits wins.
_USUAL_NAMES = {
    "path": ("path", "begin_file", "begin_path", "(audio_?)?file_?(name|path)?"),
    "label": ("label", "event_label", "annotation", "species", "class", "category", "event"),
    "group": ("group",),
    "fold": ("fold",),
    "start": ("start", f"(start|begin|onset){_IN_SECONDS}", "t_?(min|start)"),
    "end": ("end", f"(end|stop|offset){_IN_SECONDS}", "t_?(max|end|stop)"),
    "duration": (f"(duration|delta){_IN_SECONDS}",),
    "file_offset": (f"file_offset{_IN_SECONDS}",),
}
_TIME_LIKE = re.compile(
    r"(^|[\W_])((start|begin|onset|stop|offset|time)\w*|end(time|ms|s|sec)?|from|to|t[01]?)($|[\W_])"
)


def read_rows(path: Path, required: Sequence[str], columns: Mapping[str, str | None]) -> list[Row]:
    """Rows with a cell for each of COLUMNS, from a table with a header or a label track without.

    `columns` maps ours to a template over theirs, such as "fold{fold}/{file}", or to None.
    """
    raise_all([unknown("column", name, COLUMNS) for name in columns.keys() - set(COLUMNS)])
    given = {
        ours: theirs if _PLACEHOLDER.search(theirs) else f"{{{theirs}}}"
        for ours, theirs in columns.items()
        if theirs
    }
    named = [column_key(name) for one in given.values() for name in _PLACEHOLDER.findall(one)]
    wanted = [ours for ours in required if ours not in given]
    text = list_text(path)
    rows = rows_under_header(
        path, text, lambda header: {*named} <= {*header} and {*wanted} <= _usual(header).keys()
    )
    if rows is None and not given:
        rows = _without_header(path, text, "path" in required)
    if rows is None:
        raise no_header(path, [*wanted, *named])
    if not rows:
        return []
    if VERDICT_COLUMNS.issubset(rows[0].cells):
        raise EarmarkError(
            f"{path}: it holds verdicts, which do not name every event as a label file does. "
            "Give it as a corpus of its own."
        )
    usual = {
        ours: name for ours, name in _usual(list(rows[0].cells)).items() if ours not in columns
    }
    if "label" not in (*required, *columns):
        usual |= _label_column(path, rows, usual)
    if "end" in usual or "end" in columns:
        usual.pop("duration", None)  # an empty end means the file's own
    if not {"start", "end"} & columns.keys():
        _refuse_unused_times(path, rows, usual)
    templates = {ours: f"{{{name}}}" for ours, name in usual.items()} | given
    return [_with_times(_renamed(row, templates)) for row in rows]


def _usual(header: Sequence[str]) -> dict[str, str]:
    found = {}
    for ours, patterns in _USUAL_NAMES.items():
        fitting = (name for pattern in patterns for name in header if re.fullmatch(pattern, name))
        if name := next(fitting, None):
            found[ours] = name
    if "start" not in found and found.get("end") != "end":
        found.pop("end", None)  # alone, an "offset" may as well be a start
    return found


def _label_column(path: Path, rows: Sequence[Row], usual: Mapping[str, str]) -> dict[str, str]:
    """Raven's users name their own columns, so the only one that holds words is the label."""
    if "label" in usual and any(row.cells[usual["label"]] for row in rows):
        return {}
    worded = [
        name
        for name in rows[0].cells
        if name not in usual.values()
        and not re.fullmatch("view|(begin|end)_.*", name)
        and any(re.search(r"[^\W\d]", row.cells[name]) for row in rows)
    ]
    if len(worded) > 1:
        raise EarmarkError(f"{path}: the label may be {' or '.join(worded)}. Name one `label`.")
    return {"label": worded[0]} if worded else {}


def _refuse_unused_times(path: Path, rows: Sequence[Row], usual: Mapping[str, str]) -> None:
    """Passing over a column of times would silently turn spans into whole files."""
    if "start" in usual and usual.keys() & {"end", "duration"}:
        return
    raise_all(
        [
            f"{path}: the column '{name}' looks like a time, but is not used. If it places events "
            "in their files, give them in seconds under `start` and `end`. If not, remove it, or "
            "set `columns: {start: null}` in the config."
            for name in rows[0].cells
            if name not in usual.values()
            and _TIME_LIKE.search(name)
            and any(SECONDS.fullmatch(row.cells[name]) for row in rows)
        ]
    )


def _renamed(row: Row, templates: Mapping[str, str]) -> Row:
    cells = {
        ours: _PLACEHOLDER.sub(lambda name: row.cells[column_key(name[1])], template)
        for ours, template in templates.items()
    }
    if "score" in row.cells:  # written by `detect`, which guards against formulas
        cells = {ours: unescaped(cell) for ours, cell in cells.items()}
    return Row(row.where, dict.fromkeys(COLUMNS, "") | cells, row.delimiter)


def _with_times(row: Row) -> Row:
    """Settle `start` and `end` where a duration, or Raven's time within each file, gives them."""
    cells = row.cells
    if cells["start"] and not cells["end"] and cells.get("duration"):
        cells["end"] = repr((row.seconds("start") or 0) + (row.seconds("duration") or 0))
    if cells["end"] and (within_file := row.seconds("file_offset")) is not None:
        length = (row.seconds("end") or 0) - (row.seconds("start") or 0)
        cells["start"], cells["end"] = repr(within_file), repr(within_file + length)
    return row


def _without_header(path: Path, text: str, needs_path: bool) -> list[Row] | None:
    """Audacity's and DCASE's `[path [scene]] start end [label]`. None if no line is like that."""
    # A spectral selection's frequencies follow it on a line that begins with a backslash.
    lines = [
        (f"{path}, line {number}", line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip(" \t,;") and not re.match(r"\\[\s,;]", line)
    ]
    for delimiter in "\t;, ":
        table = [(where, _cells(line, delimiter)) for where, line in lines]
        # A wide row without a digit is a header whose names are not known.
        if any(any(cells[2:]) and not re.search(r"\d", "".join(cells)) for _, cells in table[:1]):
            return None
        firsts = Counter(_first_time(cells) for _, cells in table)
        first = next((first for first, _ in firsts.most_common() if first is not None), None)
        if first is not None and (first > 0 or not needs_path):
            return [_positional(where, cells, first, delimiter) for where, cells in table]
    return None if lines else []


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(None if delimiter == " " else delimiter)
    return [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in cells]


def _first_time(cells: Sequence[str]) -> int | None:
    timed = [bool(SECONDS.fullmatch(cell)) for cell in cells[:4]]
    return next((at for at in range(len(timed) - 1) if timed[at] and timed[at + 1]), None)


def _positional(where: str, cells: list[str], first: int, delimiter: str) -> Row:
    padded = [*cells[first:], "", "", "", ""]
    start, end, rest = padded[0], padded[1], padded[2:]
    if delimiter == "," and re.fullmatch(r"\d+", rest[0]) and "." not in start + end and rest[1]:
        raise EarmarkError(f"{where}: commas part both cells and decimals. Save it with tabs.")
    label = rest[0] if delimiter == "\t" else delimiter.join(filter(None, rest))
    named = {"path": cells[0] if first else "", "start": start, "end": end, "label": label}
    return Row(where, named, delimiter)
