"""Figures of an experiment's metrics, whatever its task."""

import numpy as np
from matplotlib.figure import Figure

from earmark.arrays import Array
from earmark.drawing.plotting import (
    GOOD,
    MAX_LINES,
    line_style,
    new_figure,
    new_panels,
    shade_grid,
    side_legend,
)
from earmark.experiment.design import Cell
from earmark.report.results import Results, in_condition
from earmark.scenes.conditions import Condition


def by_condition(results: Results) -> Figure:
    """The main metric against SNR or RT60, or against whatever the conditions are."""
    tests, rows = results.design.tests(), results.rows
    if len(tests) == 1 or len(rows) > MAX_LINES:
        return _by_system(results)
    figure = new_figure(7.6, 3.6)
    axes, scale = figure.subplots(), _scale(tests)
    leading = max(count for count in range(len(tests)) if _scale(tests[:count]))
    for index, (row, cells) in enumerate(rows.items()):
        value, low, high = _estimates(results, cells)
        places = np.array([tests.index(cell.test) for cell in cells], float)
        style = line_style(index, joined=bool(scale))
        places += (index - (len(rows) - 1) / 2) * (0.25 if scale else 0.6) / len(rows)
        axes.vlines(places, low, high, color=style["color"], linewidth=0.8, alpha=0.6)
        axes.plot(places, value, label=results.row_name(row), **style)
        if not scale and leading > 2:
            axes.plot(places[:leading], value[:leading], **line_style(index, markers=False))
    if scale:
        axes.set_xticks(range(len(tests)), scale[1])
    else:
        axes.set_xticks(range(len(tests)), tests, rotation=30, ha="right", rotation_mode="anchor")
    axes.set(xlabel=scale[0] if scale else "Test condition", ylabel=results.main.heading)
    if not results.main.higher_is_better:
        axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    side_legend(figure, axes)
    return figure


def heat_map(results: Results) -> Figure:
    tests, rows, metric = results.design.tests(), results.rows, results.main
    values = np.full((len(rows), len(tests)), np.nan)
    for index, cells in enumerate(rows.values()):
        values[index, [tests.index(cell.test) for cell in cells]] = _estimates(results, cells)[0]
    figure = new_figure(7.0, 2.0 + 0.28 * len(rows))
    axes, names = figure.subplots(), [results.row_name(row) for row in rows]
    shades = "Blues" if metric.higher_is_better else "Blues_r"
    mesh = shade_grid(axes, values, names, tests, metric.digits, cmap=shades)
    axes.set(xlabel="Test condition")
    figure.colorbar(mesh, label=f"{metric.heading}; darker is better")
    return figure


def _by_system(results: Results) -> Figure:
    """A panel for each test condition, and a dot in it for each row."""
    tests, rows = results.design.tests(), list(results.rows)
    figure, panels = new_panels(len(tests), 4, 7.6, 0.8 + 0.2 * len(rows), sharex=True, sharey=True)
    for axes, test in zip(panels, tests, strict=True):
        cells = [cell for cell in results.design.cells if cell.test == test]
        own = [results.design.row_of(cell) for cell in cells]
        places, (value, low, high) = [rows.index(row) for row in own], _estimates(results, cells)
        colours = [GOOD if row == results.winner else "#777777" for row in own]
        axes.hlines(places, low, high, colors=colours, linewidth=1)
        axes.scatter(value, places, c=colours, zorder=3, clip_on=False)
        axes.set_title(test if len(tests) > 1 else f"Tested {in_condition(test)}", size=8)
        axes.set_xlabel(results.main.heading, size=8)
        axes.grid()
    panels[0].set_yticks(range(len(rows)), [results.row_name(row) for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    return figure


def _estimates(results: Results, cells: list[Cell]) -> Array:
    """The main metric's values, lower ends and upper ends, in its own unit."""
    found = [results.measured[cell, results.design.metric] for cell in cells]
    return np.asarray(np.array(found).T * results.main.scaled(1))


def _scale(tests: list[str]) -> tuple[str, list[str]] | None:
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
