"""A table of text, as Markdown or LaTeX."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

Position = tuple[int, int]  # a row and a column, from 0

_LATEX = {
    **{symbol: rf"\{symbol}" for symbol in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"\dag{}"},
    **{"[": "{[}", "]": "{]}", "\n": " "},
}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # the rest hold numbers
    context: list[str] = field(default_factory=list)  # notes that a page gives once for all
    best: Collection[Position] = ()
    merit: Mapping[Position, float] = field(default_factory=dict)  # 0 for the worst, up to 1


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word is plain text already.
        return re.sub(r"[\\`*<|&]|\b_|_\b|\](?=\()", r"\\\g<0>", text).replace("\n", " ")

    rows = _marked_up(table, escape, "**{}**")
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    notes = escape(" ".join([*table.context, *table.notes]))
    return "\n".join([f"### {escape(table.title)}", "", *lines, "", notes, ""])


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def escape(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    header, *rows = (
        " & ".join(row) + r" \\" for row in _marked_up(table, escape, r"\textbf{{{}}}")
    )
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    caption = " ".join([f"{table.title}.", *table.context, *table.notes])
    return "\n".join(
        [
            r"\begin{table}",
            rf"\caption{{{escape(caption)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _marked_up(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header, then the rows."""
    rows = [[escape(cell) for cell in row] for row in table.rows]
    for row, column in table.best:
        rows[row][column] = bold.format(rows[row][column])
    return [[escape(cell) for cell in table.header], *rows]
