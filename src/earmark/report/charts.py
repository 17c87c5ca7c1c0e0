"""Figures of an experiment's metrics and scores."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from earmark.arrays import Array
from earmark.detection.trials import Trials
from earmark.evaluation.design import Cell
from earmark.evaluation.metrics import error_tradeoff
from earmark.evaluation.scores import Scores
from earmark.report.results import METRICS, Results
from earmark.report.style import line_style, new_figure, shade_grid, side_legend
from earmark.scenes.names import Condition

_DET_TICKS = (0.2, 1, 2, 5, 10, 20, 40, 60)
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
    if "accuracy" not in name:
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
        vmin=None if "accuracy" in name else 0,
    )
    axes.set(xlabel="Test condition", ylabel="System @ training")
    figure.colorbar(mesh, label=METRICS[name].heading)
    return figure


def det_curves(results: Results, curves: Mapping[str, Scores], title: str) -> Figure:
    """Misses against false alarms, both on normal-deviate axes."""
    deviate = np.vectorize(lambda share: NormalDist().inv_cdf(min(max(share, 1e-5), 1 - 1e-5)))
    target = results.design.target or ""
    figure = new_figure(7.0, 4.4)
    axes = figure.subplots()
    for index, (name, scores) in enumerate(curves.items()):
        is_target = results.manifest.labels[scores.rows] == target
        misses, alarms = error_tradeoff(
            scores.margin(target), is_target, np.ones((len(is_target), 1))
        )
        axes.plot(
            deviate(alarms[:, 0]), deviate(misses[:, 0]), label=name, **line_style(index, False)
        )
    ticks = deviate(np.array(_DET_TICKS) / 100)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in _DET_TICKS])
    limits = (ticks[0], ticks[-1])
    axes.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)", title=title)
    axes.grid()
    side_legend(figure, axes)
    return figure


def confusions(results: Results, panels: Mapping[Cell, Scores]) -> Figure:
    classes = next(iter(panels.values())).classes
    side = min(7.0, 2.4 + 0.25 * len(classes))
    figure = new_figure(max(6.0, side * len(panels) + 0.8), side + 0.4)
    for axes, (cell, scores) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        counts = np.zeros((len(classes), len(classes)))
        truth = np.searchsorted(classes, results.manifest.labels[scores.rows])
        np.add.at(counts, (truth, scores.values.argmax(axis=1)), 1)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        names = [label[:24] for label in classes]
        mesh = shade_grid(axes, shares, names, names, 0, vmin=0, vmax=100)
        axes.set(title=f"{cell.system} in {cell.test}", xlabel="Predicted", ylabel="True")
    figure.colorbar(mesh, ax=figure.axes, label="Share of the true class (%)")
    return figure


def along_stream(results: Results, streams: Mapping[Cell, Scores]) -> Figure:
    """Accuracy over the last few dozen clips, averaged over the folds or draws."""
    figure = new_figure()
    axes = figure.subplots()
    for index, (cell, scores) in enumerate(streams.items()):
        right: Array = scores.predicted == results.manifest.labels[scores.rows]
        runs = [right[scores.folds == fold] for fold in np.unique(scores.folds)]
        length = min(map(len, runs))
        window = max(1, length // 4)
        mean = np.mean([run[:length] for run in runs], axis=0)
        smooth = np.convolve(mean, np.full(window, 100 / window), "valid")
        axes.plot(
            np.arange(window, length + 1), smooth, label=cell.test, **line_style(index, False)
        )
    axes.set(xlabel="Clips heard", ylabel=f"Accuracy over the last {window} clips (%)")
    axes.set_title(f"{cell.system}, learning as it listens")
    axes.grid(axis="y")
    side_legend(figure, axes)
    return figure


def recall_curves(results: Results, trials: Mapping[Cell, Trials]) -> Figure:
    """Each curve sweeps the threshold; its marker is where the models' own thresholds lie."""
    figure = new_figure(7.6)
    axes = figure.subplots()
    several = len(results.design.rows()) > 1
    rates = [results.measured[cell, "false_alarms_per_hour"].value for cell in trials]
    for index, (cell, own) in enumerate(trials.items()):
        alarms, recall = own.curve(results.manifest.labels[own.rows] == results.design.target)
        label = f"{cell.system} in {cell.test}" if several else cell.test
        axes.step(alarms, 100 * recall, where="post", label=label, **line_style(index, False))
        rate, found = (
            results.measured[cell, name].value for name in ("false_alarms_per_hour", "recall")
        )
        style = line_style(index)
        axes.scatter(rate, 100 * found, color=style["color"], marker=style["marker"], zorder=3)
    axes.set(
        xlim=(0, max(10, 1.2 * max(rates))),
        ylim=(0, 100),
        xlabel="False alarms (per hour)",
        ylabel="Event recall (%)",
    )
    axes.set_title("Markers show the default thresholds")
    axes.grid()
    side_legend(figure, axes)
    return figure
