"""How the report presents an experiment on clips."""

from collections.abc import Iterator, Mapping
from statistics import NormalDist, multimode

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import around_peak
from earmark.drawing.plotting import (
    BAD,
    GOOD,
    Drawn,
    few_enough,
    line_style,
    new_figure,
    shade_grid,
    side_legend,
)
from earmark.experiment.clip_task import Scores
from earmark.experiment.design import Cell
from earmark.methods.system import System
from earmark.report.evaluation_audio import EvaluationAudio
from earmark.report.results import Results, in_condition
from earmark.report.snippets import LONGEST_SECONDS, MISTAKES_PER_KIND, Diagnosis, Snippet
from earmark.scoring.error_rates import error_tradeoff

OVERVIEW = "conditions"  # the figure beside a recommendation
DIAGNOSTIC = ("confusion", "det")  # the figures that go with the mistakes
_DET_TICKS = (0.2, 1, 2, 5, 10, 20, 40, 60)
_WRONG_TO_RIGHT = LinearSegmentedColormap.from_list("wrong_to_right", [BAD, "white", GOOD], 255)


def figures(
    results: Results, outputs: Mapping[Cell, str], system: System | None
) -> Iterator[Drawn]:
    """`system` is one fold's winner, if its method draws figures of its own."""
    cells, winner = results.winning_cells, results.row_name(results.winner)
    by_test = {cell.test: Scores.load(outputs[cell]) for cell in few_enough(cells)}
    title = winner + _subset_note(len(by_test), len(cells), "conditions")
    if not results.design.target:
        panels = {cell.test: Scores.load(outputs[cell]) for cell in results.easy_and_hard_cells}
        caption = f"What {winner} takes each class for, in %. Blue is right and orange is wrong"
        yield "confusion", caption, _confusions(results, panels)
    else:
        curves = by_test
        if len(cells) == 1:
            rows = few_enough(list(results.ranking))
            curves = {
                results.row_name(one): Scores.load(outputs[results.rows[one][0]]) for one in rows
            }
            title = f"Tested {in_condition(cells[0].test)}"
            title += _subset_note(len(rows), len(results.rows), "systems")
        caption = "Detection error trade-off (DET) as the threshold moves. Lower left is better"
        yield "det", caption, _det_curves(results, curves, title)
    if system and system.learns_from_stream:
        caption = f"Accuracy of {winner} along the stream, as it learns from what it hears"
        yield "stream", caption, _along_stream(results, by_test, title)


def diagnose(
    results: Results, outputs: Mapping[Cell, str], test_audio: EvaluationAudio
) -> Diagnosis:
    findings, mistakes = [], {}
    for cell in results.easy_and_hard_cells:
        scores = Scores.load(outputs[cell])
        findings.append(_error_summary(results, scores, in_condition(cell.test)))
        mistakes[f"Its surest mistakes {in_condition(cell.test)}"] = list(
            _mistakes(results, scores, cell.test, test_audio)
        )
    return Diagnosis(" ".join(findings), mistakes)


def _error_summary(results: Results, scores: Scores, where: str) -> str:
    truth, where = results.manifest.labels[scores.rows], where[0].upper() + where[1:]
    wrong = scores.predicted != truth
    if not wrong.any():
        return f"{where} it labels every clip correctly."
    if target := results.design.target:
        is_target = truth == target
        alarms = scores.predicted[~is_target] == target
        return (
            f"{where} it misses {wrong[is_target].mean():.1%} of “{target}” clips, and takes "
            f"{alarms.mean():.1%} of the others for one."
        )
    missed = {label: wrong[truth == label].mean() for label in np.unique(truth)}
    worst = [label for label, share in missed.items() if share == max(missed.values())]
    summary = f"{where} it mislabels {wrong.mean():.1%} of clips"
    if len(worst) > 1:  # a tie is no finding
        return f"{summary}, and up to {missed[worst[0]]:.1%} of a class."
    taken_for = multimode(scores.predicted[wrong & (truth == worst[0])])
    mostly = f", most often as “{taken_for[0]}”" * (len(taken_for) == 1)
    return f"{summary}, and {missed[worst[0]]:.1%} of “{worst[0]}”{mostly}."


def _mistakes(
    results: Results, scores: Scores, test: str, test_audio: EvaluationAudio
) -> Iterator[Snippet]:
    """The surest, from different groups. On easy audio these are often wrong labels."""
    manifest, predicted = results.manifest, scores.predicted
    groups: set[str] = set()
    truth = np.searchsorted(scores.classes, manifest.labels[scores.rows])
    leads = scores.values.max(axis=1) - scores.values[np.arange(len(truth)), truth]
    for index in np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]:
        clip = manifest.clips[row := scores.rows[index]]
        if clip.group not in groups and len(groups) < MISTAKES_PER_KIND:
            groups.add(clip.group)
            yield Snippet.of(
                around_peak(test_audio.clip(test, row, clip), LONGEST_SECONDS * SAMPLE_RATE),
                f"“{clip.label}” heard as “{predicted[index]}”",
                f"{clip.path}, {clip.span} s" if clip.span else clip.path,
            )


def _subset_note(shown: int, total: int, things: str) -> str:
    return f": {shown} of {total} {things}, from the best to the worst" if shown < total else ""


def _det_curves(results: Results, curves: Mapping[str, Scores], title: str) -> Figure:
    """Misses against false alarms, both on normal-deviate axes."""
    deviate = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 1e-5), 1 - 1e-5)))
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


def _confusions(results: Results, panels: Mapping[str, Scores]) -> Figure:
    classes = next(iter(panels.values())).classes
    side = min(7.0, 2.4 + 0.25 * len(classes))
    figure = new_figure(max(6.0, side * len(panels) + 0.4), side + 0.4)
    for axes, (test, scores) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        counts = np.zeros((len(classes), len(classes)))
        truth = np.searchsorted(classes, results.manifest.labels[scores.rows])
        np.add.at(counts, (truth, scores.values.argmax(axis=1)), 1)
        percentages = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        signed = np.where(counts, np.where(np.eye(len(classes)), percentages, -percentages), np.nan)
        names = [label[:24] for label in classes]
        shade_grid(axes, signed, names, names, 0, cmap=_WRONG_TO_RIGHT, vmin=-100, vmax=100)
        for rule in (axes.hlines, axes.vlines):
            rule(range(len(classes) + 1), 0, len(classes), "#DDDDDD", linewidth=0.5)
        axes.set(title=test, xlabel="Heard as (% of the true class)", ylabel="True class")
    figure.suptitle(results.row_name(results.winner))
    return figure


def _along_stream(results: Results, streams: Mapping[str, Scores], title: str) -> Figure:
    """Accuracy over the last few dozen clips, averaged over the folds or draws."""
    figure = new_figure()
    axes = figure.subplots()
    for index, (test, scores) in enumerate(streams.items()):
        right: Array = scores.predicted == results.manifest.labels[scores.rows]
        runs = [right[scores.folds == fold] for fold in np.unique(scores.folds)]
        length = min(map(len, runs))
        window = max(1, length // 4)
        mean = np.mean([run[:length] for run in runs], axis=0)
        smooth = np.convolve(mean, np.full(window, 100 / window), "valid")
        axes.plot(np.arange(window, length + 1), smooth, label=test, **line_style(index, False))
    axes.set(xlabel="Clips heard", ylabel=f"Accuracy over the last {window} clips (%)")
    axes.set_title(title)
    axes.grid(axis="y")
    side_legend(figure, axes)
    return figure
