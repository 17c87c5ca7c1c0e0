"""Which figures an experiment gets, and saving them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from matplotlib.figure import Figure

from earmark.detection.trials import Trials
from earmark.evaluation.design import Cell
from earmark.evaluation.scores import Scores
from earmark.methods.asst.system import Asst
from earmark.methods.base import Clips
from earmark.model.model import Model
from earmark.report import charts, structure
from earmark.report.results import Results

Learned = tuple[Model, Clips]  # one fold's model, and the corpus's clean audio


def save_figures(
    folder: Path, results: Results, score_files: Mapping[Cell, str], learned: Learned | None
) -> None:
    folder.mkdir()
    for name, figure in _figures(results, score_files, learned):
        figure.suptitle(results.view["title"])
        if results.caveats:
            figure.supxlabel("\n".join(results.caveats), size=8, color="#A33F00")
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # the layout is settled, and finding it is the slow part
        figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})


def _figures(
    results: Results, files: Mapping[Cell, str], learned: Learned | None
) -> Iterator[tuple[str, Figure]]:
    design, featured = results.design, results.featured_cells
    yield "conditions", charts.by_condition(results, results.metrics[0])
    if results.view["detection"]:
        yield (
            "recall",
            charts.recall_curves(results, {cell: Trials.load(files[cell]) for cell in files}),
        )
        return
    if len(design.rows()) > 1 and len(design.tests()) > 1:
        yield "heat_map", charts.heat_map(results)
    scores = {cell: Scores.load(files[cell]) for cell in featured}
    if not design.target:
        hardest = min(featured, key=lambda cell: results.measured[cell, design.metric].value)
        yield (
            "confusion",
            charts.confusions(results, {cell: scores[cell] for cell in (featured[0], hardest)}),
        )
    elif len(featured) > 1:
        row = next(row for row, cells in design.rows().items() if cells == featured)
        curves = {cell.test: scores[cell] for cell in featured}
        yield "det", charts.det_curves(results, curves, results.row_name(row))
    else:
        curves = {
            results.row_name(row): Scores.load(files[cells[0]])
            for row, cells in design.rows().items()
        }
        yield "det", charts.det_curves(results, curves, f"Tested in {featured[0].test}")

    if learned and isinstance(system := learned[0].system, Asst):
        if system.structure == "tree":
            yield "tree", structure.tree(system)
        if system.adaptive:
            label = results.manifest.classes[0]
            signal = learned[1][int((results.manifest.labels == label).argmax())]
            yield "filters", structure.node_filters(system)
            yield "spectrogram", structure.filtered_spectrogram(system, signal, label)
        if system.self_training:
            yield "stream", charts.along_stream(results, scores)
