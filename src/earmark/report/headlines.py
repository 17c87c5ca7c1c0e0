"""For each corpus: which system to use, how good it is, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.evaluation.metrics import HIGHER_IS_BETTER
from earmark.report.results import METRICS, Results, interval_of
from earmark.scenes.names import CLEAN


@dataclass(frozen=True)
class Headline:
    corpus: str
    experiment: str
    system: str
    train: str
    metric: str
    figures: list[tuple[str, str, str]]  # a condition's description, the value, and its interval
    certainty: str
    data: str
    caveats: list[str]

    def lines(self) -> list[str]:
        figures = (f"{value} {self.metric} {where}; {span}" for where, value, span in self.figures)
        details = (f"  {line}" for line in (*self.caveats, *figures, self.certainty))
        return [f"{self.corpus}: use {self.system} (training: {self.train})", *details]


def headlines(experiments: Sequence[Results]) -> list[Headline]:
    """Each comes from the corpus's widest experiment; matched tests say least about robustness."""
    by_corpus: dict[str, Results] = {}
    for results in sorted(experiments, key=_breadth):
        if not results.view["detection"]:
            by_corpus[results.view["corpus"]] = results
    return [_headline(by_corpus[corpus]) for corpus in sorted(by_corpus)]


def _breadth(results: Results) -> tuple[bool, int, int]:
    design = results.design
    return not design.matched, len(design.tests()), len(design.rows())


def _headline(results: Results) -> Headline:
    design, manifest = results.design, results.manifest
    metric, (best, *others) = METRICS[design.metric], results.sheet("ranking")
    cells = design.rows()[best["system"], best["train"]]
    found = {cell.test: results.measured[cell, design.metric] for cell in cells}
    worst = (min if design.metric in HIGHER_IS_BETTER else max)(
        found, key=lambda test: found[test].value
    )
    shown = ({CLEAN: "on clean audio"} if CLEAN in found else {}) | (
        {} if worst == CLEAN else {worst: f"at worst ({worst})"}
    )
    figures = []
    for test, where in shown.items():
        value, low, high = map(metric.number, found[test])
        figures.append((where, f"{value}%", f"95% interval {low} to {high}"))

    certainty = "No other system was compared."
    if others:
        gap = interval_of(others[0], ("behind", "behind_low", "behind_high"))
        certainty = (
            f"Over {len(found)} condition(s) it leads {others[0]['system']} (training: "
            f"{others[0]['train']}) by {metric.with_interval(gap)} points: "
            f"{'a clear lead' if gap.ci_low > 0 else 'too close to call'}."
        )
    data = (
        f"{len(manifest)} clips of {len(manifest.classes)} classes in {len(set(manifest.groups))} "
        f"groups, {manifest.column('seconds').sum() / 60:.1f} minutes."
    )
    return Headline(
        results.view["corpus"],
        results.view["name"],
        best["system"],
        best["train"],
        metric.label,
        figures,
        certainty,
        data,
        results.caveats,
    )
