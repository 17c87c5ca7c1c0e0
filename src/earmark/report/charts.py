"""Figures of an experiment's metrics, whatever its task."""

import numpy as np
from matplotlib.figure import Figure

from earmark.evaluation.metrics import METRICS
from earmark.plotting import line_style, new_figure, shade_grid, side_legend
from earmark.report.results import Results
from earmark.scenes.names import Condition

_MOST_ERROR_BARS = 8


def _sweep(tests: list[str]) -> tuple[str, list[str]] | None:
    """An axis title and tick labels, if the conditions differ only in SNR or only in RT60."""
    parsed = [Condition.parse(test) for test in tests]
    noises = {one.noise for one in parsed} - {None}
    if len(noises) == 1 and not any(one.room for one in parsed):
        return f"SNR in {noises.pop()} (dB)", [
            f"{one.snr_db:g}" if one.noise else "clean" for one in parsed
        ]
    if not noises and not any(one.measured_room for one in parsed):
        return "RT60 (s)", [f"{one.rt60:g}" if one.rt60 else "clean" for one in parsed]
    return None


def by_condition(results: Results, name: str) -> Figure:
    """The metric against SNR or RT60, or against whatever the conditions are."""
    metric, tests, rows = METRICS[name], results.design.tests(), results.design.rows()
    if len(tests) == 1:
        return _by_system(results, name)
    figure = new_figure(7.6, max(3.8, 0.22 * len(rows) + 0.8))
    axes, sweep = figure.subplots(), _sweep(tests)
    leading = max(count for count in range(len(tests)) if _sweep(tests[:count]))
    for index, (row, cells) in enumerate(rows.items()):
        value, low, high = np.array(
            [results.measured[cell, name] for cell in cells]
        ).T * metric.scaled(1)
        places = np.array([tests.index(cell.test) for cell in cells], float)
        style = line_style(index, joined=bool(sweep))
        if len(rows) <= _MOST_ERROR_BARS or not sweep:
            places += (index - (len(rows) - 1) / 2) * (0.25 if sweep else 0.6) / len(rows)
            axes.vlines(places, low, high, color=style["color"], linewidth=0.8, alpha=0.6)
        axes.plot(places, value, label=results.row_name(row), **style)
        if not sweep and leading > 2:
            axes.plot(places[:leading], value[:leading], **line_style(index, markers=False))
    if sweep:
        axes.set_xticks(range(len(tests)), sweep[1])
    else:
        axes.set_xticks(range(len(tests)), tests, rotation=30, ha="right", rotation_mode="anchor")
    axes.set(xlabel=sweep[0] if sweep else "Test condition", ylabel=metric.heading)
    if not metric.higher_is_better:
        axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    side_legend(figure, axes)
    return figure


def _by_system(results: Results, name: str) -> Figure:
    metric, rows = METRICS[name], results.design.rows()
    figure = new_figure(7.0, 1.4 + 0.25 * len(rows))
    axes = figure.subplots()
    found = [results.measured[cells[0], name] for cells in rows.values()]
    value, low, high = np.array(found).T * metric.scaled(1)
    axes.hlines(range(len(rows)), low, high, color=line_style(0)["color"])
    axes.plot(value, range(len(rows)), **line_style(0, joined=False))
    axes.set_yticks(range(len(rows)), [results.row_name(row) for row in rows])
    axes.set(
        xlabel=f"{metric.heading} in {results.design.tests()[0]}", ylim=(len(rows) - 0.5, -0.5)
    )
    axes.set_xlim(left=0)
    axes.grid(axis="x")
    return figure


def heat_map(results: Results) -> Figure:
    name, tests, rows = results.metrics[0], results.design.tests(), results.design.rows()
    values = np.full((len(rows), len(tests)), np.nan)
    for index, cells in enumerate(rows.values()):
        for cell in cells:
            values[index, tests.index(cell.test)] = METRICS[name].scaled(
                results.measured[cell, name].value
            )
    figure = new_figure(7.0, 2.0 + 0.28 * len(rows))
    axes = figure.subplots()
    mesh = shade_grid(
        axes,
        values,
        [results.row_name(row) for row in rows],
        tests,
        1,
        vmin=None if METRICS[name].higher_is_better else 0,
    )
    axes.set(xlabel="Test condition", ylabel="System @ training")
    figure.colorbar(mesh, label=METRICS[name].heading)
    return figure
