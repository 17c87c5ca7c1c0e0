"""An experiment's tables: a row for each system and training, a column for each test."""

from collections.abc import Iterator

import pandas as pd

from earmark.evaluation.design import MEAN, MEAN_UNSEEN, Cell
from earmark.evaluation.metrics import METRICS
from earmark.report.formats import Table
from earmark.report.results import Results, interval_of

_PUBLISHED = "(published)"


def metric_tables(results: Results) -> list[Table]:
    """One table a metric, the main one first; then claims and costs."""
    tables = [_metric_table(results, metric) for metric in results.metrics]
    return [table for table in (*tables, claims_table(results), _cost_table(results)) if table.rows]


def leading_tables(results: Results) -> list[Table]:
    """The main metric's, and those without which it would mislead."""
    return metric_tables(results)[: 1 + len(results.task.beside_main)]


def flat_table(results: Results) -> pd.DataFrame:
    """Every figure of the tables, one a row, with what a reader must know about it."""
    table, design = results.figures.copy(), results.design
    exposure = [
        "" if cell.test not in design.noisy_tests else "seen" if cell in design.seen else "unseen"
        for cell in _cells(table)
    ]
    table.insert(len(Cell._fields), "noise", exposure)
    return table.assign(note=" ".join(results.caveats).replace("\n", " "))


def claims_table(results: Results) -> Table:
    rows, differences = [], results.sheet("differences")
    # Each comparison starts with its mean, which its conditions follow.
    for _, own in differences.groupby((differences["test"] == MEAN).cumsum()):
        mean = own.iloc[0]
        metric = METRICS[mean["metric"]]
        compared = f"{mean['better']} over {mean['than']}, by {metric.label}"
        tests, gain = ", ".join(own["test"].iloc[1:]), metric.with_interval(interval_of(mean))
        rows.append([mean["claim"], compared, tests, mean["verdict"], gain])
    note = (
        "The gain is the paired difference in points, averaged over the conditions and positive "
        "where the claim's favourite is ahead. A claim holds if its 95% interval lies above zero, "
        "and fails if it lies at or below zero."
    )
    header = ["Claim", "Compared", "Tested in", "Verdict", "Gain"]
    return Table(f"{results.view['title']}: claims", header, rows, [note, *results.caveats], 4)


def _cells(table: pd.DataFrame) -> list[Cell]:
    return list(map(Cell._make, table[list(Cell._fields)].itertuples(index=False)))


def _metric_table(results: Results, name: str) -> Table:
    design, metric = results.design, METRICS[name]
    own = results.figures[results.figures["metric"] == name]
    cells, order = _cells(own), list(design.rows())
    own = own.assign(
        row=[order.index(design.row_of(cell)) for cell in cells],
        measured=[
            metric.with_interval(results.measured[cell, name]) + " †" * (cell in design.seen)
            for cell in cells
        ],
        published=own["published"].map(lambda value: f"{metric.scaled(value):.5g}", "ignore"),
    )
    tests = design.tests() + [MEAN_UNSEEN] * bool((own["test"] == MEAN_UNSEEN).any())
    measured, published = (
        own.pivot(index="row", columns="test", values=kind).reindex(columns=tests).astype(object)
        for kind in ("measured", "published")
    )
    rows = []
    for row in measured.index:
        rows.append([*order[row], *measured.loc[row].fillna("")])
        if published.loc[row].notna().any():
            rows.append([_PUBLISHED, "", *published.loc[row].fillna("")])
    marks = dict.fromkeys(design.noisy_tests, " (seen)") | dict.fromkeys(
        design.unseen_tests(), " (unseen)"
    )
    header = ["System", "Trained in", *(test + marks.get(test, "") for test in tests)]
    notes = ["Brackets hold 95% intervals, bootstrapped over groups."]
    notes += [*_qualifiers(results, name), *results.caveats]
    if design.seen:
        notes.append(
            "† This row trained on other stretches of this noise; no row trained on an unseen one."
        )
    if any(row[0] == _PUBLISHED for row in rows):
        notes.append("Published figures, for the row above, come from another corpus.")
    if any(cell.system.endswith("_floor") for cell in design.cells):
        notes.append("Systems that end in _floor are an extension, not the paper's method.")
    return Table(f"{results.view['title']}: {metric.heading}", header, rows, notes, 2)


def _qualifiers(results: Results, name: str) -> Iterator[str]:
    """Figures that are the same for every row, and say what this metric rests on."""
    figures = results.figures.drop_duplicates(["test", "metric"])
    for other, metric in METRICS.items():
        own = figures[figures["metric"] == other]
        if metric.qualifies == name and len(own):
            values = own["value"].map(metric.number) + " in " + own["test"]
            yield f"{metric.heading}: {', '.join(values)}."


def _cost_table(results: Results) -> Table:
    rows = [
        [system, train, f"{vectors:.0f}", f"{operations / 1e6:.3f}"]
        for system, train, vectors, operations in results.sheet("cost").itertuples(index=False)
    ]
    header = ["System", "Trained in", "Support vectors", "Million multiply-adds an event"]
    note = (
        "Means over folds, for an event of mean length, after its features. "
        "A linear SVM counts as one vector."
    )
    return Table(
        f"{results.view['title']}: scoring cost", header, rows, [note, *results.caveats], 2
    )
