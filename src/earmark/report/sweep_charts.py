"""A figure for each sweep, with its settings on the axes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from earmark.drawing.plotting import Drawn, few_enough, line_style, new_panels
from earmark.experiment.design import setting_text
from earmark.report.results import Results, RowKey, interval_of

type Variants = Mapping[RowKey, Mapping[str, Any]]  # each row's settings
_LOGARITHMIC_RATIO = 10


def figures(results: Results) -> Iterator[Drawn]:
    sweeps: dict[str, dict[RowKey, dict[str, Any]]] = defaultdict(dict)
    for row in results.rows:
        if sweep := results.design.sweeps.get(row[0]):
            sweeps[sweep["of"]][row] = sweep["settings"]
    tests = len(results.winning_cells)
    for base, variants in sweeps.items():
        varied = [
            name for name in next(iter(variants.values())) if len(_values(variants, name)) > 1
        ]
        if not varied:
            continue
        figure, panels = new_panels(len(varied), 2, 7.6, 3.8, sharey=True)
        for axes, setting in zip(panels, varied, strict=True):
            _draw(axes, results, variants, setting, [name for name in varied if name != setting])
            axes.set_title(f"{base}, averaged over {tests} test conditions" if tests > 1 else base)
        panels[0].set_ylabel(results.main.heading)
        yield f"sweep_{base}", f"The sweep of {base}, with 95% intervals", figure


def _values(variants: Variants, setting: str) -> dict[str, Any]:
    """By their text, since a list cannot be a key."""
    return {setting_text(own[setting]): own[setting] for own in variants.values()}


def _draw(
    axes: Axes, results: Results, variants: Variants, setting: str, others: list[str]
) -> None:
    """A line for each combination of the other settings and the training."""
    places = _lay_out(axes, setting, _values(variants, setting))
    # Not where the training follows from the variant, which would leave lines of one point.
    several_trainings = len({system for system, _ in variants}) < len(variants)
    lines = defaultdict(list)
    for row in (row for row in results.ranking if row in variants):
        held = [f"{name} = {setting_text(variants[row][name])}" for name in others]
        mean = map(results.main.scaled, interval_of(results.ranking[row]))
        label = ", ".join(held + [f"trained in {row[1]}"] * several_trainings)
        lines[label].append((places[setting_text(variants[row][setting])], *mean))
    shown = few_enough(list(lines))
    for index, label in enumerate(shown):
        at, value, low, high = np.array(sorted(lines[label])).T
        style = line_style(index)
        axes.vlines(at, low, high, color=style["color"], linewidth=0.8, alpha=0.6)
        axes.plot(at, value, label=label, **style)
    if len(lines) > 1:
        part = f"{len(shown)} of {len(lines)}, best to worst" if len(shown) < len(lines) else None
        beneath: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.18)}
        axes.legend(axes.get_lines(), shown, title=part, fontsize=8, **beneath)
    axes.grid(axis="y")


def _lay_out(axes: Axes, setting: str, values: dict[str, Any]) -> dict[str, float]:
    """Each value's place: its own if all are numbers, or else evenly in the config's order."""
    places: dict[str, float] = {text: place for place, text in enumerate(values)}
    if all(type(value) in (int, float) for value in values.values()):
        places = values
        if 0 < _LOGARITHMIC_RATIO * min(places.values()) <= max(places.values()):
            axes.set_xscale("log")
            axes.minorticks_off()
    axes.set_xticks(list(places.values()), list(places))
    if sum(map(len, places)) > 40:
        axes.tick_params("x", labelrotation=90)
    axes.set_xlabel(setting)
    return places
