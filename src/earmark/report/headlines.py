"""For each corpus: which system to use, how good it is, how sure that is, and how to build it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from earmark.corpus.audit import IN_BLOCKS, UNGROUPED
from earmark.experiment.design import Cell
from earmark.experiment.metrics import METRICS
from earmark.messages import counted, listed
from earmark.report.results import Results, in_condition, interval_of
from earmark.scenes.conditions import CLEAN


class MetricValue(NamedTuple):
    what: str
    value: str
    ends: tuple[str, ...] = ()  # of its 95% interval

    def line(self, where: str) -> str:
        interval = f"; 95% interval {' to '.join(self.ends)}" if self.ends else ""
        return f"{self.value} {self.what} {where}{interval}"


class Build(NamedTuple):
    lead_in: str
    command: str = ""  # none if no system can be saved as a model
    advice: str = ""
    is_winners: bool = False


@dataclass(frozen=True)
class Headline:
    subject: str  # the corpus, and the task unless it is the usual one
    system: str
    name: str  # the system, and any training that a reader could not assume
    readings: dict[str, list[MetricValue]]  # by where they were measured
    basis: str
    tied: list[str]
    certainty: str
    synthetic: str
    warnings: list[str]
    build: Build

    def lines(self) -> list[str]:
        readings = (one.line(where) for where, own in self.readings.items() for one in own)
        warnings = (f"Warning: {warning}" for warning in self.warnings)
        build = f"{self.build.lead_in} {self.build.command}".strip()
        grounds = (self.synthetic, *readings, self.basis, self.certainty, *warnings)
        details = (*grounds, build, self.build.advice)
        return [f"{self.subject}: use {self.name}", *(f"  {line}" for line in details if line)]


def headline(
    results: Results, builds: Sequence[dict[str, str]], audited: Sequence[str]
) -> Headline:
    """`builds` is from `build_commands`, and `audited` holds the warnings about the corpus."""
    design = results.design
    shown = [cell for cell in results.easy_and_hard_cells if cell.test == CLEAN]
    shown += [worst] if (worst := results.winning_cells[-1]) not in shown else []
    covered = {UNGROUPED, IN_BLOCKS}  # the experiment's own caveats say these
    return Headline(
        subject=results.view.corpus + ("" if design.task == "clips" else f", {design.task}"),
        system=results.winner[0],
        name=results.row_name(results.winner),
        readings={_where(results, cell): list(_metric_values(results, cell)) for cell in shown},
        basis=_basis(results),
        tied=_tied(results),
        certainty=_standing(results),
        synthetic=results.view.synthetic,
        warnings=[
            *selection_warnings(results),
            *results.data_caveats,
            *_short_audio_warning(results, shown),
            *(warning for warning in audited if warning not in covered),
        ],
        build=_build(results, builds),
    )


def outcome(results: Results) -> str:
    """An experiment's result, in a sentence."""
    metric, cells = results.main, results.winning_cells
    value, low, high = map(metric.number, interval_of(results.ranking[results.winner]))
    where = (
        f"averaged over {len(cells)} conditions" if len(cells) > 1 else in_condition(cells[0].test)
    )
    name, figure = results.row_name(results.winner), f"{value}% [{low}, {high}] {where}"
    if len(results.ranking) == 1:
        return f"The {metric.label} of {name} is {figure}."
    if tied := _tied(results):
        return f"{listed([name, *tied])} tie for the best {metric.label}, {figure}."
    return f"{name} has the best {metric.label}, {figure}. It {_lead(results)}"


def _standing(results: Results) -> str:
    if len(results.ranking) == 1:
        return "No other system was compared."
    tests = len(results.winning_cells)
    averaged = f", averaged over {tests} conditions" if tests > 1 else ""
    return f"In {results.main.label}{averaged}, it {_lead(results)}"


def _tied(results: Results) -> list[str]:
    """The rows that the winner leads by nothing that would be printed."""
    _, *rivals = results.ranking.items()
    number = results.main.number
    return [results.row_name(row) for row, line in rivals if not float(number(line["behind"])) > 0]


def _basis(results: Results) -> str:
    """What the winner's figures rest on, which the model that is built from it would not share."""
    shots = results.view.shots
    grounds = [f"{shots} training clips a class"] * bool(shots)
    if results.winner[0] in results.view.self_training and not results.design.runs_detectors:
        grounds.append("self-training on the unlabelled test clips")
    return f"These figures rest on {' and on '.join(grounds)}." if grounds else ""


def _lead(results: Results) -> str:
    """How the winner stands against the runner-up."""
    rival, line = list(results.ranking.items())[1]
    gap = interval_of(line, ("behind", "behind_low", "behind_high"))
    if tied := _tied(results):
        return f"ties with {listed(tied)}."
    value, low, high = map(results.main.number, gap)
    return (
        f"leads {results.row_name(rival)} by {value} points [{low}, {high}]"
        f"{'.' if gap.ci_low > 0 else ', which is too close to call.'}"
    )


def selection_warnings(results: Results) -> Iterator[str]:
    sweeps = results.design.sweeps
    if own := sweeps.get(results.winner[0]):
        tried = sum(one["of"] == own["of"] for one in sweeps.values())
        if tried > 1:
            yield (
                f"This is the best of {tried} variants of {own['of']}, chosen on the same audio "
                "that tested it. Its figures and its lead are optimistic, not a fair estimate: "
                "confirm them on a test_corpus."
            )


def _build(results: Results, builds: Sequence[dict[str, str]]) -> Build:
    """The winner's command, or else that of the best system that has one."""
    by_row = {(one["system"], one["train"]): one for one in builds}
    row = next((row for row in results.ranking if not by_row[row]["obstacle"]), None)
    lead_in = f"It cannot be saved as a model, since {by_row[results.winner]['obstacle']}."
    if row is None:
        return Build(lead_in)
    if row == results.winner:
        lead_in = "Build it from the whole corpus:"
    else:
        lead_in += f" This builds {results.row_name(row)}, the best that can:"
    return Build(lead_in, by_row[row]["command"], by_row[row]["advice"], row == results.winner)


def _where(results: Results, cell: Cell) -> str:
    is_worst = cell.test != CLEAN and len(results.winning_cells) > 1
    return f"at worst, {in_condition(cell.test)}" if is_worst else in_condition(cell.test)


def _metric_values(results: Results, cell: Cell) -> Iterator[MetricValue]:
    for name in (results.design.metric, *results.design.beside_main):
        metric = METRICS[name]
        value, low, high = map(metric.number, results.measured[cell, name])
        sign, unit = ("%", "") if metric.unit == "%" else ("", f" {metric.unit}")
        what = metric.spelled_out + unit
        if value == "nan":
            yield MetricValue(what, "undefined")
        else:
            yield MetricValue(what, value + sign, (low, high))


def _short_audio_warning(results: Results, cells: Sequence[Cell]) -> Iterator[str]:
    """A rate for each hour that comes from less than an hour is an extrapolation."""
    found = (results.measured.get((cell, "distinct_hours")) for cell in cells)
    if (hours := min((one.value for one in found if one), default=1)) < 1:
        minutes = round(60 * hours)
        amount = f"only {counted(minutes, 'minute')}" if minutes else "less than a minute"
        yield f"The rate of false alarms rests on {amount} of distinct audio."
