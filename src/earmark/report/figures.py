"""Which figures an experiment gets, and saving them."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from earmark.drawing.glyphs import explain, make_legible
from earmark.drawing.plotting import Drawn, settle_layout, styled
from earmark.experiment.design import Cell
from earmark.experiment.fold_models import fold_models
from earmark.methods.system import System
from earmark.report import charts, clip_report, event_report, sweep_charts
from earmark.report.evaluation_audio import EvaluationAudio
from earmark.report.results import CAPTIONS, Results
from earmark.storage.ragged import Ragged

type Illustrated = Sequence[Sequence[str]]  # from `illustrated_models` in the rules
_TITLE_LETTERS_PER_INCH, _NOTE_LETTERS_PER_INCH = 11, 15


@styled()
def save_figures(
    folder: Path,
    results: Results,
    outputs: Mapping[Cell, str],
    test_audio: EvaluationAudio,
    models: Illustrated,
) -> None:
    folder.mkdir()
    captions: dict[str, str] = {}
    for name, caption, figure in _figures(
        results, outputs, test_audio, _illustrated_systems(results, models)
    ):
        if name in captions:
            continue
        _label(figure, results)
        captions[name] = f"{caption}. {explain(make_legible(figure))}".strip()
        settle_layout(figure)
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})
    (folder / CAPTIONS).write_text(json.dumps(captions))


def _label(figure: Figure, results: Results) -> None:
    """A figure may be taken on its own, so it carries its title and caveats."""
    title = ": ".join(filter(None, [results.view.title, figure.get_suptitle()]))
    figure.suptitle(textwrap.fill(title, round(_TITLE_LETTERS_PER_INCH * figure.get_figwidth())))
    letters = round(_NOTE_LETTERS_PER_INCH * figure.get_figwidth())
    if lines := [*textwrap.wrap(caveat, letters) for caveat in results.caveats]:
        figure.supxlabel("\n".join(lines), size=8, color="#A33F00")


def _illustrated_systems(results: Results, models: Illustrated) -> dict[str, System]:
    """The systems that draw their own figures: the winner, if its method has any.

    The method's default system follows it, for the figures of parts that the winner lacks.
    """
    winning = results.winning_cells[0][:2]
    chosen = [one for one in models if tuple(one[:2]) == winning]
    if chosen and (method := chosen[0][2]) != winning[0]:
        chosen += [one for one in models if one[0] == method][:1]
    return {system: next(fold_models([folder])).system for system, *_, folder in chosen}


def _figures(
    results: Results,
    outputs: Mapping[Cell, str],
    test_audio: EvaluationAudio,
    systems: Mapping[str, System],
) -> Iterator[Drawn]:
    """Those that every task has, then the task's own, then the method's."""
    design = results.design
    yield from sweep_charts.figures(results)
    if len(design.cells) > 1:
        yield (
            "conditions",
            f"{results.main.heading}, with 95% intervals",
            charts.by_condition(results),
        )
    if len(results.rows) > 1 and len(design.tests()) > 1:
        yield "heat_map", "Each system and training, in each test", charts.heat_map(results)
    if design.runs_detectors:
        yield from event_report.figures(results, outputs, test_audio)
    else:
        yield from clip_report.figures(results, outputs, systems.get(results.winner[0]))
    labels = results.manifest.labels
    for name, system in systems.items():
        label = next(str(label) for label in system.classes_ if label in labels)
        signal = Ragged(test_audio.audio)[int((labels == label).argmax())]
        for file, caption, figure in import_module(str(system.figures)).figures(
            system, signal, label
        ):
            figure.suptitle(name)
            yield file, f"{caption}, for {name}", figure
