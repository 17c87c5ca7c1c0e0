"""Which figures an experiment gets, and saving them."""

import json
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path

from earmark.evaluation.design import Cell
from earmark.methods.base import Clips
from earmark.model.model import Model
from earmark.plotting import Drawn
from earmark.report import charts
from earmark.report.results import CAPTIONS, Results

Learned = tuple[Model, Clips]  # one fold's model, and the corpus's clean audio


def save_figures(
    folder: Path, results: Results, outputs: Mapping[Cell, str], learned: Learned | None
) -> None:
    folder.mkdir()
    captions = {}
    for name, caption, figure in _figures(results, outputs, learned):
        captions[name] = caption
        figure.suptitle(results.view["title"])
        if results.caveats:
            figure.supxlabel("\n".join(results.caveats), size=8, color="#A33F00")
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # the layout is settled, and finding it is the slow part
        figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})
    (folder / CAPTIONS).write_text(json.dumps(captions))


def _figures(
    results: Results, outputs: Mapping[Cell, str], learned: Learned | None
) -> Iterator[Drawn]:
    """Those that every task has, then the task's own, then the featured method's."""
    design, system = results.design, learned[0].system if learned else None
    yield "conditions", "Results by test condition", charts.by_condition(results, design.metric)
    if len(design.rows()) > 1 and len(design.tests()) > 1:
        yield "heat_map", "Training against test", charts.heat_map(results)
    yield from import_module(results.task.presentation).figures(results, outputs, system)
    if learned and system and system.figures:
        labels = results.manifest.labels
        label = next(str(label) for label in system.classes_ if label in labels)
        signal = learned[1][int((labels == label).argmax())]
        yield from import_module(system.figures).figures(system, signal, label)
