"""An experiment's tables: a row for each system and training, a column for each test."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from earmark.experiment.design import MEAN, MEAN_UNSEEN, Cell
from earmark.experiment.metrics import METRICS, Metric
from earmark.messages import listed
from earmark.report.results import Results, interval_of

PUBLISHED = "(published)"
_INTERVALS = "Brackets hold 95% intervals, bootstrapped over groups."
GAINS = (
    "The gain is the paired difference, averaged over the conditions and positive where the "
    "claim's favourite is ahead; a difference of percentages is in points. A claim holds if its "
    "95% interval lies above zero, and fails if it lies at or below zero. A tie is undecided."
)

type Position = tuple[int, int]  # a row and a column, from 0

_LATEX = {
    **{symbol: rf"\{symbol}" for symbol in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"\dag{}"},
    **{"[": "{[}", "]": "{]}", "\n": " "},
}


class CheckedClaim(NamedTuple):
    """One comparison of a claim, in the words of its table."""

    claim: str
    compared: str
    tested_in: str
    verdict: str
    gain: str
    crossover: str  # where it fails, if that is not everywhere


def all_tables(results: Results) -> list[Table]:
    """One table a metric, the main one first; then claims and costs."""
    tables = [_metric_table(results, name) for name in results.metrics]
    return [
        table for table in (*tables, _claims_table(results), _cost_table(results)) if table.rows
    ]


def leading_tables(results: Results) -> list[Table]:
    """The main metric's, and those without which it would mislead."""
    return [
        _metric_table(results, name) for name in (results.metrics[0], *results.design.beside_main)
    ]


def flat_table(results: Results) -> pd.DataFrame:
    """Every value of the tables, one a row, with what a reader must know about it."""
    table, design = results.values.copy(), results.design
    exposure = [
        "" if cell.test not in design.noisy_tests else "seen" if cell in design.seen else "unseen"
        for cell in _cells(table)
    ]
    table.insert(len(Cell._fields), "noise", exposure)
    settings = pd.DataFrame(map(design.sweep_columns, table["system"]))
    return table.assign(note=" ".join(results.caveats)).join(settings)


def checked_claims(results: Results) -> list[CheckedClaim]:
    claims, differences = [], results.read("differences")
    # Each comparison starts with its mean, which its conditions follow.
    for _, own in differences.groupby((differences["test"] == MEAN).cumsum()):
        mean = own.iloc[0]
        metric = METRICS[mean["metric"]]
        compared = f"{mean['better']} over {mean['than']}, by {metric.label}"
        tests, gain = ", ".join(own["test"].iloc[1:]), metric.with_interval(interval_of(mean))
        crossover = _crossover(own.iloc[1:])
        claims.append(
            CheckedClaim(mean["claim"], compared, tests, mean["verdict"], gain, crossover)
        )
    return claims


def _crossover(conditions: pd.DataFrame) -> str:
    tests = conditions.groupby("verdict")["test"].agg(list)
    if "fails" not in tests or len(tests) == 1:
        return ""
    phrases = {"holds": "holds", "undecided": "is undecided", "fails": "fails"}
    parts = (f"{said} in {listed(tests[one])}" for one, said in phrases.items() if one in tests)
    return f"It {'; it '.join(parts)}."


def _cost_table(results: Results) -> Table:
    rows = [
        [system, train, f"{vectors:.0f}", f"{operations / 1e6:.3f}"]
        for system, train, vectors, operations in results.read("cost").itertuples(index=False)
    ]
    header = ["System", "Trained in", "Support vectors", "Million multiply-adds an event"]
    note = (
        "Means over folds, for an event of mean length, after its features. "
        "A linear SVM counts as one vector."
    )
    return Table(f"{results.view.title}: Scoring cost", header, rows, [note], 2, results.caveats)


def _claims_table(results: Results) -> Table:
    header = ["Claim", "Compared", "Tested in", "Verdict", "Gain"]
    claims = checked_claims(results)
    rows = [list(claim[:-1]) for claim in claims]
    notes = [f"{one.compared}: {one.crossover}" for one in claims if one.crossover]
    return Table(f"{results.view.title}: Claims", header, rows, notes, 4, [GAINS, *results.caveats])


def _cells(table: pd.DataFrame) -> list[Cell]:
    return list(map(Cell._make, table[list(Cell._fields)].itertuples(index=False)))


def _metric_table(results: Results, name: str) -> Table:
    design, metric = results.design, METRICS[name]
    own = results.values[results.values["metric"] == name]
    cells, order = _cells(own), list(results.rows)
    own = own.assign(
        row=[order.index(design.row_of(cell)) for cell in cells],
        measured=[
            metric.with_interval(results.measured[cell, name]) + " †" * (cell in design.seen)
            for cell in cells
        ],
        published=own["published"].map(lambda value: f"{metric.scaled(value):.5g}", "ignore"),
    )
    tests = design.tests() + [MEAN_UNSEEN] * bool((own["test"] == MEAN_UNSEEN).any())
    measured, published, values = (
        own.pivot(index="row", columns="test", values=kind).reindex(columns=tests).astype(object)
        for kind in ("measured", "published", "value")
    )
    settings = design.swept_settings()
    header = ["System", *settings, "Trained in", *(_test_heading(results, test) for test in tests)]
    first = len(header) - len(tests)
    rows: list[list[str]] = []
    numbers: dict[Position, float] = {}
    for row in measured.index:
        system, train = order[row]
        base, *chosen = design.sweep_columns(system).values() or [""]
        numbers |= {(len(rows), at): value for at, value in enumerate(values.loc[row], first)}
        rows.append([base or system, *chosen, train, *measured.loc[row].fillna("")])
        if published.loc[row].notna().any():
            rows.append([PUBLISHED, *[""] * (first - 1), *published.loc[row].fillna("")])
    best, merit = _best_and_merit(metric, numbers)
    context = [_INTERVALS, *["Bold is the best of its column."] * bool(best), *results.caveats]
    notes = list(_notes(results, name, any(row[0] == PUBLISHED for row in rows)))
    title = f"{results.view.title}: {metric.heading}"
    return Table(title, header, rows, notes, first, context, best, merit)


def _test_heading(results: Results, test: str) -> str:
    """A heading says only what is true of every row beneath it."""
    design = results.design
    seen = {cell in design.seen for cell in design.cells if cell.test == test}
    if test not in design.noisy_tests or len(seen) > 1:
        return test
    return f"{test} ({'seen' if seen.pop() else 'unseen'})"


def _best_and_merit(
    metric: Metric, values: Mapping[Position, float]
) -> tuple[list[Position], dict[Position, float]]:
    """The best cells of each column, and each cell's merit. Both go by the figure as printed."""
    printed = pd.Series({at: float(metric.number(value)) for at, value in values.items()}).dropna()
    if printed.nunique() < 2:
        return [], {}
    goodness = printed if metric.higher_is_better else -printed
    columns = goodness.groupby(level=1)
    is_best = (goodness == columns.transform("max")) & (goodness > columns.transform("min"))
    return list(goodness.index[is_best]), dict((goodness - goodness.min()) / np.ptp(goodness))


def _notes(results: Results, name: str, has_published: bool) -> Iterator[str]:
    # Some values are the same for every row, and say what this metric rests on.
    by_test = results.values.drop_duplicates(["test", "metric"])
    for other, metric in METRICS.items():
        own = by_test[by_test["metric"] == other]
        if metric.qualifies == name and len(own):
            values = own["value"].map(metric.number) + " in " + own["test"]
            yield f"{metric.heading}: {', '.join(values)}."
    if results.design.seen:
        yield "† Seen: this row trained on other stretches of this noise."
    if results.view.adapting and results.design.noisy_tests:
        yield "A system that adapts also hears each test noise, without labels, after its training."
    if has_published:
        yield "Published figures, for the row above, come from another corpus."
    if any(cell.system.endswith("_floor") for cell in results.design.cells):
        yield "Systems that end in _floor are an extension, not the paper's method."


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
    lines = [f"| {' | '.join(map(str.ljust, row, widths, strict=False))} |" for row in rows]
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
