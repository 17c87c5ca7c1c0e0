"""How the report presents an experiment on events."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.drawing import media
from earmark.drawing.plotting import (
    BAD,
    GOOD,
    Drawn,
    draw_spectrogram,
    few_enough,
    line_style,
    new_figure,
    new_panels,
    side_legend,
)
from earmark.experiment.design import Cell
from earmark.experiment.event_task import Detections
from earmark.experiment.metrics import METRICS
from earmark.features.spectra import magnitudes
from earmark.messages import counted
from earmark.report.evaluation_audio import EvaluationAudio, TrialSpan
from earmark.report.results import Results, in_condition
from earmark.report.snippets import LONGEST_SECONDS, MISTAKES_PER_KIND, Diagnosis, Snippet
from earmark.report.tables import Table

OVERVIEW = "recall"  # the figure beside a recommendation
DIAGNOSTIC = ("stretch",)  # the figures that go with the mistakes
_BY_CLASS = ("precision", "recall", "f1", "found", "false_alarms_per_hour")
_MARGIN_SECONDS = 0.75
_RATES, _ALARMS_TO_TELL = (1, 10, 100, 1000), 3

_EVENTS_SHOWN = 16
_SHORTEST, _LONGEST = 2.0, 20.0  # seconds
_LOOKS: dict[str, dict[str, Any]] = {
    "True event": {"facecolor": "#555555"},
    "Missed": {"facecolor": "white", "edgecolor": BAD, "hatch": "////"},
    "Detection": {"facecolor": GOOD},
    "False alarm": {"facecolor": BAD},
}


def figures(
    results: Results, outputs: Mapping[Cell, str], test_audio: EvaluationAudio
) -> Iterator[Drawn]:
    caption = (
        "Events found against false alarms, as the threshold falls. Markers show the default "
        "thresholds, which differ by fold and class, so one may lie off its curve"
    )
    yield "recall", caption, _curves(results, outputs)
    cell = results.winning_cells[-1]
    rows = _load_rows(outputs[cell])
    if span := _busiest(rows):
        title = f"{results.row_name(results.winner)} {in_condition(cell.test)}"
        (signal,) = test_audio.excerpts(cell.test, [span], _rates(rows))
        figure = _event_roll(rows, span, signal, title)
        yield "stretch", "True and detected events, in the busiest stretch of test audio", figure


def diagnose(
    results: Results, outputs: Mapping[Cell, str], test_audio: EvaluationAudio
) -> Diagnosis:
    cells, worst = results.winning_cells, results.winning_cells[-1]
    rows = pd.concat([_load_rows(outputs[cell]).assign(test=cell.test) for cell in cells])
    alarms = rows[rows["false_alarms"]].sort_values("score", ascending=False, kind="stable")
    missed = rows[rows["events"] & ~rows["events_found"]]
    missed = missed.sort_values("found_at", na_position="first", kind="stable")
    subject = f"Over {len(cells)} conditions it" if len(cells) > 1 else "It"
    events = counted(rows["events"].sum(), "event")
    finding = (
        f"{subject} misses {len(missed) or 'none'} of {events}{_mostly(rows, missed)}. "
        f"It raises {counted(len(alarms), 'false alarm')}{_mostly(rows, alarms)}."
    )
    mistakes = {
        "Its surest false alarms": list(_snippets(alarms, rows, test_audio)),
        "Its worst misses": list(_snippets(missed, rows, test_audio)),
    }
    span = _busiest(rows[rows["test"] == worst.test])
    sounds = {}
    if span:
        (signal,) = test_audio.excerpts(worst.test, [span], _rates(rows))
        sounds["stretch"] = media.sound(signal, span.rate)
    tables = [_by_class(worst, outputs[worst]), _thresholds(cells, outputs)]
    return Diagnosis(finding, mistakes, tables, sounds)


def _rates(rows: pd.DataFrame) -> dict[str, int]:
    """Of each fold's model, if it had anything to search."""
    return {str(fold): int(rate) for fold, rate in rows.groupby("fold")["rate"].first().items()}


def _load_rows(output: str) -> pd.DataFrame:
    """The rows with their verdicts, and the number of the trial that each belongs to."""
    rows = Detections.load(output).counted()
    return rows.assign(trial=(rows["kind"] == "audio").cumsum() - 1)


def _mostly(rows: pd.DataFrame, mistakes: pd.DataFrame) -> str:
    """The class with the most mistakes, or the condition if there is only one class."""
    for column, phrase in (("label", "for “{}”"), ("test", "in {}")):
        if len(mistakes) > 1 and rows.loc[rows["events"], column].nunique() > 1:
            counts = mistakes[column].value_counts()
            if (counts == counts.iloc[0]).sum() == 1:  # a tie is no finding
                return f", {counts.iloc[0]} of them {phrase.format(counts.index[0])}"
    return ""


def _snippets(
    mistakes: pd.DataFrame, rows: pd.DataFrame, test_audio: EvaluationAudio
) -> Iterator[Snippet]:
    """The first few, with each recording and each test condition taking its turn."""
    for keys in (["test", "recording"], ["test"]):
        mistakes = mistakes.iloc[
            mistakes.groupby(keys).cumcount().to_numpy().argsort(kind="stable")
        ]
    chosen = mistakes[:MISTAKES_PER_KIND]
    for test, own in chosen.groupby("test", sort=False):
        slowdown = own["rate"] / SAMPLE_RATE
        starts = (own["onset"] - _MARGIN_SECONDS / slowdown).clip(lower=0)
        ends = own["offset"] + _MARGIN_SECONDS / slowdown
        ends = ends.clip(upper=starts + LONGEST_SECONDS / slowdown)
        spans = list(map(TrialSpan, own["trial"], starts, ends, own["rate"], strict=False))
        signals = test_audio.excerpts(test, spans, _rates(rows))
        for (_, one), span, signal in zip(own.iterrows(), spans, signals, strict=True):
            beside = rows[(rows["test"] == test) & (rows["trial"] == span.trial)]
            yield Snippet.of(
                signal,
                _what_happened(one, beside),
                f"{_origin(one)}, {in_condition(test)}. {_scored(one)}",
                (one["onset"] - span.start, one["offset"] - span.start),
                span.rate,
            )


def _origin(mistake: pd.Series) -> str:
    if mistake["clip_path"]:
        return f"{mistake['clip_path']}, in a scene"
    return f"{mistake['recording']} at {mistake['onset']:.1f} s"


def _what_happened(mistake: pd.Series, trial: pd.DataFrame) -> str:
    shared = trial["offset"].clip(upper=mistake["offset"]) - trial["onset"].clip(mistake["onset"])
    rivals = trial["detections"] if mistake["events"] else trial["kind"].isin(["event", "other"])
    shared = shared[rivals & (shared > 0) & (trial["label"] != mistake["label"])]
    other = f"“{trial['label'][shared.idxmax()]}”" if len(shared) else None
    own = f"“{mistake['label']}”"
    if mistake["events"]:
        return f"{own} heard as {other}" if other else f"{own} missed"
    return f"{other} heard as {own}" if other else f"A false {own}"


def _scored(mistake: pd.Series) -> str:
    score = mistake["found_at" if mistake["events"] else "score"]
    if pd.isna(score):
        return "It had no candidate of its class."
    return f"Score {score:.2f}, threshold {mistake['threshold']:.2f}."


def _by_class(cell: Cell, output: str) -> Table:
    rows = [
        [label, f"{counts.events:.0f}"]
        + [METRICS[name].number(getattr(counts, name)).replace("nan", "") for name in _BY_CLASS]
        for label, counts in Detections.load(output).by_class().items()
    ]
    header = ["Class", "Events", *(METRICS[name].heading for name in _BY_CLASS)]
    return Table(f"Each class {in_condition(cell.test)}", header, rows)


def _thresholds(cells: list[Cell], outputs: Mapping[Cell, str]) -> Table:
    rows = []
    for cell in cells:
        detections = Detections.load(outputs[cell])
        hours = detections.table["hours"].sum()
        rows.append([cell.test, f"{60 * hours:.1f}"])
        for rate in _RATES:
            threshold, found = detections.within(rate)
            is_shown = rate * hours >= _ALARMS_TO_TELL
            rows[-1].append(f"{threshold:.2f} finds {found:.0%}" if is_shown else "too short")
    header = ["Tested in", "Minutes", *(f"{rate} an hour" for rate in _RATES)]
    note = (
        f"A threshold is given where the audio has room for {_ALARMS_TO_TELL} false alarms at that "
        "rate. It is chosen on this test audio, for the folds' models. To set your own model's, "
        "give “earmark threshold” some hours of your place."
    )
    return Table("Thresholds for a rate of false alarms", header, rows, [note])


def _curves(results: Results, outputs: Mapping[Cell, str]) -> Figure:
    """A panel for each test condition, and in it a curve for each system."""
    design, rows = results.design, few_enough(list(results.ranking))
    tests = design.tests()
    figure, panels = new_panels(len(tests), 2, 7.6, 2.9 if len(tests) < 3 else 2.2, sharey=True)
    for axes, test in zip(panels, tests, strict=True):
        cells = [cell for cell in design.cells if cell.test == test and design.row_of(cell) in rows]
        rates = [results.measured[cell, "false_alarms_per_hour"].value for cell in cells]
        first_cell = next(cell for cell in design.cells if cell.test == test)
        hours = results.measured[first_cell, "distinct_hours"].value
        # Wide enough for three false alarms, or a short noise would look like a flawless curve.
        widest = max([10, 3 / (hours or 1), *(1.5 * rate for rate in rates)])
        for cell, rate in zip(cells, rates, strict=True):
            row = design.row_of(cell)
            style = line_style(rows.index(row))
            alarms, found = Detections.load(outputs[cell]).curve()
            steps = [*alarms, max(widest, alarms[-1])], [*(100 * found), 100 * found[-1]]
            axes.step(*steps, where="post", label=results.row_name(row), markevery=[], **style)
            found_percent = 100 * results.measured[cell, "found"].value
            axes.scatter(
                rate,
                found_percent,
                45,
                style["color"],
                marker=style["marker"],
                zorder=3,
                clip_on=False,
            )
        axes.set_title(f"{test} ({60 * hours:.1f} min)", size=9)
        axes.set(xlim=(0, widest), ylim=(0, 102), xlabel=METRICS["false_alarms_per_hour"].heading)
        axes.grid()
    for axes in panels[::2]:
        axes.set_ylabel(METRICS["found"].heading)
    part = f"\n{len(rows)} of {len(results.rows)} systems" * (len(rows) < len(results.rows))
    side_legend(figure, panels[0], f"Markers: default\nthresholds{part}")
    return figure


def _busiest(rows: pd.DataFrame) -> TrialSpan | None:
    """The span in which most true events begin. It ignores detections, to favour no system."""
    events = rows[rows["events"]].sort_values(["trial", "onset"])
    if events.empty:
        return None
    gap = np.nan_to_num(events.groupby("trial")["onset"].diff().median(), nan=_LONGEST)
    slowdown = events["rate"].max() / SAMPLE_RATE
    seconds = float(np.clip(_EVENTS_SHOWN * gap, _SHORTEST / slowdown, _LONGEST / slowdown))
    following = events.groupby("trial")["onset"].transform(
        lambda onsets: onsets.searchsorted(onsets + 0.9 * seconds) - np.arange(len(onsets))
    )
    first = events.loc[following.idxmax()]
    start = max(0.0, first["onset"] - 0.03 * seconds)
    return TrialSpan(int(first["trial"]), start, start + seconds, int(first["rate"]))


def _event_roll(rows: pd.DataFrame, span: TrialSpan, signal: Signal, title: str) -> Figure:
    """Each class has a lane, with the truth in its upper half."""
    rows = rows[(rows["trial"] == span.trial) & (rows["offset"] > span.start)]
    rows = rows[(rows["onset"] < span.end) & (rows["events"] | rows["detections"])]
    labels = sorted(set(rows["label"]))
    kinds = np.select(
        [rows["events_found"], rows["events"], ~rows["false_alarms"]],
        list(_LOOKS)[:3],
        "False alarm",
    )
    figure = new_figure(7.6, 3.0 + 0.28 * len(labels))
    lanes, picture = figure.subplots(2, sharex=True, height_ratios=[0.28 * len(labels), 1.4])
    for (kind, label), own in rows.groupby([kinds, "label"]):
        top = labels.index(label) + (-0.38 if own["events"].any() else 0.02)
        bars = list(zip(own["onset"], own["offset"] - own["onset"], strict=True))
        lanes.broken_barh(bars, (top, 0.36), linewidth=0.6, **{"edgecolor": "white"} | _LOOKS[kind])
    lanes.set_yticks(range(len(labels)), [label[:24] for label in labels])
    lanes.set(ylim=(len(labels) - 0.5, -0.5), title=f"{title}: {rows['recording'].iloc[0][-50:]}")
    lanes.hlines(np.arange(1, len(labels)) - 0.5, span.start, span.end, "#E4E4E4", linewidth=0.6)
    lanes.tick_params(length=0)
    seconds = len(signal) / span.rate
    draw_spectrogram(
        picture,
        magnitudes(signal, 512, max(32, len(signal) // 900)),
        seconds,
        span.start,
        span.rate,
    )
    picture.set_xlim(span.start, span.start + seconds)
    key = [Patch(label=kind, **look) for kind, look in _LOOKS.items()]
    figure.legend(handles=key, loc="outside right center")
    return figure
