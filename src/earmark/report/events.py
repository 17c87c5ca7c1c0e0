"""How the report presents an experiment on events."""

from collections.abc import Iterator, Mapping

from matplotlib.figure import Figure

from earmark.evaluation.design import Cell
from earmark.evaluation.detections import Detections
from earmark.evaluation.metrics import METRICS
from earmark.methods.base import System
from earmark.plotting import Drawn, line_style, new_figure, side_legend
from earmark.report.formats import Table
from earmark.report.results import Results

_BY_CLASS = ("precision", "recall", "f1", "found", "false_alarms_per_hour")


def figures(results: Results, outputs: Mapping[Cell, str], _: System | None) -> Iterator[Drawn]:
    detections = {cell: Detections.load(file) for cell, file in outputs.items()}
    yield "recall", "Events found against false alarms", _curves(results, detections)


def closer_look(results: Results, output: str) -> Table:
    """The featured cell by class."""
    detections, cell = Detections.load(output), results.featured
    rows = [
        [label, f"{counts.events:.0f}"]
        + [METRICS[name].number(getattr(counts, name)).replace("nan", "") for name in _BY_CLASS]
        for label, counts in detections.by_class().items()
    ]
    header = ["Class", "Events", *(METRICS[name].heading for name in _BY_CLASS)]
    return Table(f"Each class, for {cell.system} tested in {cell.test}", header, rows)


def _curves(results: Results, detections: Mapping[Cell, Detections]) -> Figure:
    """Each curve sweeps the threshold; its marker is where the models' own thresholds lie."""
    figure = new_figure(7.6)
    axes = figure.subplots()
    several = len(results.design.rows()) > 1
    rates = [results.measured[cell, "false_alarms_per_hour"].value for cell in detections]
    widest = max(10, 1.5 * max(rates))
    for index, ((cell, own), rate) in enumerate(zip(detections.items(), rates, strict=True)):
        alarms, found = own.curve()
        label = f"{results.row_name(cell[:2])} in {cell.test}" if several else cell.test
        label += f" ({60 * results.measured[cell, 'distinct_hours'].value:.1f} min)"
        steps = [*alarms, max(widest, alarms[-1])], [*(100 * found), 100 * found[-1]]
        axes.step(*steps, where="post", label=label, **line_style(index, False))
        style, share = line_style(index), 100 * results.measured[cell, "found"].value
        axes.scatter(
            rate, share, color=style["color"], marker=style["marker"], zorder=3, clip_on=False
        )
    axes.set(xlim=(0, widest), ylim=(0, 100))
    axes.set(xlabel=METRICS["false_alarms_per_hour"].heading, ylabel=METRICS["found"].heading)
    axes.set_title("Markers show the default thresholds")
    axes.grid()
    side_legend(figure, axes)
    return figure
