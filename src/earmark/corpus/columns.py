"""What the rows of a list or a label file mean. A layout is known by its whole shape."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.corpus.labels import UNSURE
from earmark.corpus.lists import SECONDS, Row, Sheet, column_key, list_text, no_header, read_sheet
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.storage.csv_files import unescaped

COLUMNS = ("path", "label", "group", "fold", "start", "end")
VERDICT_COLUMNS = frozenset(("path", "start", "end", "detected", "verdict"))
type Columns = Mapping[str, str | None]  # from ours to a template over theirs, or to None

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_IN_SECONDS = r"(_?time)?(_?[(\[]?(s|secs?|seconds)[)\]]?)?"
# For each of our columns, patterns for what other tools call it. The first that fits wins.
_USUAL_NAMES = {
    "path": ("path", "begin_file", "begin_path", "(audio_?)?file_?(name|path)?"),
    "label": (
        *("label", "event_label", "annotation", "species", "common_name"),
        *("class", "category", "event"),
    ),
    "group": ("group",),
    "fold": ("fold",),
    "start": ("start", f"(start|begin|onset){_IN_SECONDS}", "t_?(min|start)"),
    "end": ("end", f"(end|stop|offset){_IN_SECONDS}", "t_?(max|end|stop)"),
    "duration": (f"(duration|delta){_IN_SECONDS}",),
    "file_offset": (f"file_offset{_IN_SECONDS}",),
    "score": (r"(\w+_)?(score|conf(idence)?|prob(ability)?)",),
}
_TIME_LIKE = re.compile(
    r"(^|[\W_])((start|begin|onset|stop|offset|time)\w*|end(time|ms|s|sec)?|from|to|t[01]?)($|[\W_])"
)
_RAVENS_OWN = re.compile(r"selection|view|channel|(begin|end)_.*")
_NUMBER = re.compile(r"[+-]?([\d.,:;]+(e[+-]?\d+)?( \S+)?|inf(inity)?|nan|n/?a)", re.IGNORECASE)
_MARKS = {"POS", "NEG", "UNK"}
_DAS_COLUMNS = {"name", "start_seconds", "stop_seconds"}
_LAYOUTS = (
    "Without a header, a row is `[file [scene]] start end [label [score]]`. Save it like that, "
    "or add a header that names `start`, `end` and `label`."
)


class LabelTable(NamedTuple):
    rows: list[Row]  # with a cell for each of COLUMNS
    scored: bool = False  # as a detector's output is
    may_run_on: bool = False  # Raven counts its times on through several files
    unused: Sequence[str] = ()  # columns of numbers, if no column holds labels


def read_table(path: Path, columns: Columns, is_list: bool = False) -> LabelTable:
    """A header has to name a path and a label, or a start and an end.

    A list's other columns describe its files, so none of them is taken for the label.
    """
    raise_all(
        [
            unknown("column", name, [*COLUMNS, "score"])
            for name in columns.keys() - {*COLUMNS, "score"}
        ]
    )
    given = {
        ours: theirs if _PLACEHOLDER.search(theirs) else f"{{{theirs}}}"
        for ours, theirs in columns.items()
        if theirs
    }
    named = [column_key(name) for one in given.values() for name in _PLACEHOLDER.findall(one)]

    def is_header(header: list[str]) -> bool:
        known = given.keys() | _usual(header).keys()
        return {*named} <= {*header} and ({"path", "label"} <= known or {"start", "end"} <= known)

    text = list_text(path)
    if sheet := read_sheet(path, text, is_header):
        return _with_header(path, sheet, columns, given, is_list)
    if not given and (table := _without_header(path, text)):
        return table
    wanted = [ours for ours in ("path", "label") if ours not in given]
    raise no_header(path, [*wanted, *named], "Label files need `start` and `end` instead. ")


def _with_header(
    path: Path, sheet: Sheet, columns: Columns, given: Mapping[str, str], is_list: bool
) -> LabelTable:
    names, rows = sheet
    if VERDICT_COLUMNS.issubset(names):
        raise EarmarkError(
            f"{path}: it holds verdicts, which do not name every event as a label file does. "
            "Give it as a corpus of its own."
        )
    usual = {ours: name for ours, name in _usual(list(names)).items() if ours not in columns}
    if "end" in usual or "end" in columns:
        usual.pop("duration", None)  # an empty end means the file's own
    if not {"start", "end"} & columns.keys():
        _refuse_unused_times(path, rows, usual)
    templates = {ours: f"{{{name}}}" for ours, name in usual.items()} | dict(given)
    others = {
        name: cells
        for name in names
        if name not in usual.values()
        and not _RAVENS_OWN.fullmatch(name)
        and (cells := {row.cells[name] for row in rows} - {""})
    }
    unused: list[str] = []
    if "label" in columns or ("label" in usual and any(row.cells[usual["label"]] for row in rows)):
        rows = [_renamed(row, templates) for row in rows]
    elif marked := [name for name, cells in others.items() if "POS" in cells or cells <= _MARKS]:
        classes = {name: names[name] for name in marked}
        rows = [*_few_shot(row, _renamed(row, templates), classes) for row in rows]
    elif is_list and "path" in templates:
        if "label" not in templates:
            raise no_header(path, ["path", "label"])
        rows = [_renamed(row, templates) for row in rows]
    else:
        # Raven's users name their own columns, so the only one that holds words is the label.
        worded = [name for name in others if not all(map(_NUMBER.fullmatch, others[name]))]
        if len(worded) > 1:
            raise EarmarkError(f"{path}: the label may be {' or '.join(worded)}. Name one `label`.")
        unused = [] if worded else [names[name] for name in others if "(" not in name]
        if worded:
            templates["label"] = f"{{{worded[0]}}}"
        rows = [_renamed(row, templates) for row in rows]

    rows = list(map(_with_times, rows))
    if _DAS_COLUMNS.issubset(names):  # it keeps a row for a class that has no events
        rows = [row if SECONDS.fullmatch(row.cells["start"]) else _emptied(row) for row in rows]
    if usual.get("label") == "common_name":  # BirdNET's row for a recording without any
        rows = [_emptied(row) if row.cells["label"] == "nocall" else row for row in rows]
    from_raven = usual.get("path", "").startswith("begin_") and "file_offset" not in usual
    return LabelTable(rows, "score" in templates, from_raven, unused)


def _usual(header: Sequence[str]) -> dict[str, str]:
    found = {"label": "name"} if _DAS_COLUMNS.issubset(header) else {}
    for ours, patterns in _USUAL_NAMES.items():
        fitting = (name for pattern in patterns for name in header if re.fullmatch(pattern, name))
        if name := next(fitting, None):
            found[ours] = name
    if "start" not in found and found.get("end") != "end":
        found.pop("end", None)  # alone, an "offset" may as well be a start
    return found


def _few_shot(theirs: Row, ours: Row, classes: Mapping[str, str]) -> Iterator[Row]:
    """DCASE's few-shot task has a column a class. An event of one is often UNK for the others."""
    marks = {label: theirs.cells[name].upper() for name, label in classes.items()}
    if odd := {*marks.values()} - {*_MARKS, ""}:
        raise EarmarkError(f"{theirs.where}: '{min(odd)}' is not POS, NEG or UNK. Correct it.")
    labels = [label for label, mark in marks.items() if mark == "POS"]
    labels = labels or [UNSURE] * ("UNK" in marks.values())
    yield from [ours.having(label=label) for label in labels] or [_emptied(ours)]


def _emptied(row: Row) -> Row:
    """It still names its recording."""
    return row.having(label="", start="", end="")


def _refuse_unused_times(path: Path, rows: Sequence[Row], usual: Mapping[str, str]) -> None:
    """Passing over a column of times would silently turn spans into whole files."""
    if not rows or ("start" in usual and usual.keys() & {"end", "duration"}):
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
    if row.cells["start"] and not row.cells["end"] and row.cells.get("duration"):
        row = row.having(end=repr((row.seconds("start") or 0) + (row.seconds("duration") or 0)))
    if row.cells["end"] and (within_file := row.seconds("file_offset")) is not None:
        return row.shifted(within_file - (row.seconds("start") or 0))
    return row


def _without_header(path: Path, text: str) -> LabelTable | None:
    """Audacity's and DCASE's tracks. None if no line holds two times."""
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
        if first is not None:
            rows = [_positional(where, cells, first, delimiter) for where, cells in table]
            _refuse_numbers_as_labels(rows)
            return LabelTable(rows, any(row.cells["score"] for row in rows))
    return None if lines else LabelTable([])


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter in "\t ":  # Audacity quotes nothing
        cells = line.split(None if delimiter == " " else delimiter)
        return [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in cells]
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        ]
    except csv.Error:
        return []


def _first_time(cells: Sequence[str]) -> int | None:
    timed = [bool(SECONDS.fullmatch(cell)) for cell in cells[:4]]
    return next((at for at in range(len(timed) - 1) if timed[at] and timed[at + 1]), None)


def _positional(where: str, cells: list[str], first: int, delimiter: str) -> Row:
    start, end, *rest = [*cells[first:], "", ""]
    while rest and not rest[-1]:
        rest.pop()
    if delimiter == "," and "." not in start + end and rest[1:] and rest[0].isdecimal():
        raise EarmarkError(f"{where}: commas part both cells and decimals. Save it with tabs.")
    score = rest.pop() if rest[1:] and re.fullmatch(r"[01][.,]\d+", rest[-1]) else ""
    # Further words belong to the label if spaces part the cells; TUT's name the source.
    may_go_on = delimiter == " " or first == 2
    if rest[1:] and (_NUMBER.fullmatch(rest[0]) or not may_go_on):
        raise EarmarkError(f"{where}: its layout is not one that earmark reads. {_LAYOUTS}")
    label = " ".join(rest if delimiter == " " else rest[:1])
    named = {"path": cells[0] if first and cells else "", "start": start, "end": end}
    return Row(
        where, dict.fromkeys(COLUMNS, "") | named | {"label": label, "score": score}, delimiter
    )


def _refuse_numbers_as_labels(rows: Sequence[Row]) -> None:
    """Classes may be numbered, unless the rows read as well with a row number or a duration."""
    timed = [row for row in rows if row.cells["end"]]
    if not all(SECONDS.fullmatch(row.cells["label"]) for row in timed):
        return
    starts, ends, labels = (
        [row.seconds(name) or 0 for row in timed] for name in ("start", "end", "label")
    )
    counted = [start - starts[0] for start in starts] == list(range(len(timed)))
    lengths = (end - start for start, end in zip(starts, ends, strict=True))
    if (
        not all(row.cells["label"].isdecimal() for row in timed)
        or (counted and all(label > end for label, end in zip(labels, ends, strict=True)))
        or (len(timed) > 1 and all(abs(a - b) < 1e-6 for a, b in zip(labels, lengths, strict=True)))
    ):
        raise EarmarkError(
            f"{timed[0].where}: the label would be '{timed[0].cells['label']}', which looks like a "
            f"time. {_LAYOUTS}"
        )
