"""How the report presents an experiment on clips."""

from collections.abc import Iterator, Mapping
from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from earmark.arrays import Array
from earmark.evaluation.design import Cell
from earmark.evaluation.scores import Scores
from earmark.methods.base import System
from earmark.plotting import Drawn, line_style, new_figure, shade_grid, side_legend
from earmark.report.formats import Table
from earmark.report.results import Results
from earmark.scoring.clips import error_tradeoff

_DET_TICKS = (0.2, 1, 2, 5, 10, 20, 40, 60)
_MISTAKES = 10


def figures(
    results: Results, outputs: Mapping[Cell, str], system: System | None
) -> Iterator[Drawn]:
    """`system` is one fold's, if the featured method draws figures of its own."""
    design, featured = results.design, results.featured_cells
    scores = {cell: Scores.load(outputs[cell]) for cell in featured}
    if not design.target:
        hardest = min(featured, key=lambda cell: results.measured[cell, design.metric].value)
        panels = {cell: scores[cell] for cell in (featured[0], hardest)}
        yield "confusion", "Confusion matrices", _confusions(results, panels)
    elif len(featured) > 1:
        curves = {cell.test: scores[cell] for cell in featured}
        title = results.row_name(design.row_of(featured[0]))
        yield "det", "DET curves", _det_curves(results, curves, title)
    else:
        curves = {
            results.row_name(row): Scores.load(outputs[cells[0]])
            for row, cells in design.rows().items()
        }
        yield "det", "DET curves", _det_curves(results, curves, f"Tested in {featured[0].test}")
    if system and system.learns_from_stream:
        yield "stream", "Accuracy along the stream", _along_stream(results, scores)


def closer_look(results: Results, output: str) -> Table:
    """Confident mistakes on the easiest audio are often wrong labels."""
    manifest, cell, scores = results.manifest, results.featured, Scores.load(output)
    truth = np.searchsorted(scores.classes, manifest.labels[scores.rows])
    leads = scores.values.max(axis=1) - scores.values[np.arange(len(truth)), truth]
    rows: dict[int, list[str]] = {}
    for test in np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]:
        if len(rows) == _MISTAKES:
            break
        clip = manifest.clips[scores.rows[test]]
        path = f"{clip.path} ({clip.span} s)" if clip.span else clip.path
        guess = scores.classes[scores.values[test].argmax()]
        rows.setdefault(scores.rows[test], [path, clip.label, guess, f"{leads[test]:.2f}"])
    title = f"Most confident mistakes of {cell.system}, tested in {cell.test}"
    return Table(
        title, ["Clip", "Labelled", "Heard as", "Lead in score"], list(rows.values()), [], 3
    )


def _det_curves(results: Results, curves: Mapping[str, Scores], title: str) -> Figure:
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


def _confusions(results: Results, panels: Mapping[Cell, Scores]) -> Figure:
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


def _along_stream(results: Results, streams: Mapping[Cell, Scores]) -> Figure:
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
