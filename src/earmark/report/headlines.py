"""For each corpus: which system to use, how good it is, and how sure that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.evaluation.metrics import METRICS
from earmark.report.results import Results, interval_of
from earmark.scenes.names import CLEAN


@dataclass(frozen=True)
class Headline:
    subject: str  # the corpus, and the task unless it is the usual one
    experiment: str
    system: str
    train: str
    figures: list[tuple[str, str, str]]  # what was measured and where, its value, and its interval
    certainty: str
    data: str
    caveats: list[str]

    def lines(self) -> list[str]:
        figures = (f"{value} {what}; {span}" for what, value, span in self.figures)
        details = (f"  {line}" for line in (*self.caveats, *figures, self.certainty))
        return [f"{self.subject}: use {self.system} (training: {self.train})", *details]


def headlines(experiments: Sequence[Results], contents: Mapping[str, str]) -> list[Headline]:
    """One for each corpus and task, from its widest experiment. `contents` describes corpora."""
    widest = {
        (one.view["corpus"], one.design.task): one for one in sorted(experiments, key=_breadth)
    }
    return [_headline(widest[key], contents[key[0]]) for key in sorted(widest)]


def _breadth(results: Results) -> tuple[bool, int, int]:
    """Matched tests say least about robustness."""
    design = results.design
    return not design.matched, len(design.tests()), len(design.rows())


def _headline(results: Results, data: str) -> Headline:
    design = results.design
    metric, (best, *others) = METRICS[design.metric], results.sheet("ranking").to_dict("records")
    cells = design.rows()[best["system"], best["train"]]
    worst = (min if metric.higher_is_better else max)(
        cells, key=lambda cell: results.measured[cell, design.metric].value
    )
    shown = {cell: "on clean audio" for cell in cells if cell.test == CLEAN}
    shown.setdefault(worst, f"at worst ({worst.test})")
    figures = []
    for cell, where in shown.items():
        for name in (design.metric, *results.task.beside_main):
            own = METRICS[name]
            value, low, high = map(own.number, results.measured[cell, name])
            sign, unit = ("%", "") if own.unit == "%" else ("", f" {own.unit}")
            what = f"{own.label}{unit} {where}"
            figures.append((what, value + sign, f"95% interval {low} to {high}"))

    certainty = "No other system was compared."
    if others:
        gap = interval_of(others[0], ("behind", "behind_low", "behind_high"))
        certainty = (
            f"Over {len(cells)} condition(s) it leads {others[0]['system']} (training: "
            f"{others[0]['train']}) by {metric.with_interval(gap)} points: "
            f"{'a clear lead' if gap.ci_low > 0 else 'too close to call'}."
        )
    return Headline(
        results.view["corpus"] + ("" if design.task == "clips" else f", {design.task}"),
        results.view["name"],
        best["system"],
        best["train"],
        figures,
        certainty,
        data,
        results.caveats,
    )
