"""Every metric by name. Adding one takes a function of its task's tally and a line here."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from earmark.scoring.bootstrap import Estimate, Interval
from earmark.scoring.error_rates import ClipTally
from earmark.scoring.matching import EventTally

Task = Literal["clips", "events"]


class Measured(NamedTuple):
    estimate: Estimate
    tested: int  # clips or events


class Metric(NamedTuple):
    task: Task
    measure: Callable[[Any], Estimate]
    label: str
    higher_is_better: bool = True
    unit: str = "%"
    digits: int = 1
    needs_target: bool = False
    seconds: tuple[float, float] | None = None  # it is measured only on clips this long
    qualifies: str | None = None  # the metric under whose table it is quoted
    in_full: str = ""  # if the label is an abbreviation
    meaning: str = ""  # for a report's list of names

    @property
    def is_detail(self) -> bool:
        return bool(self.seconds or self.qualifies)

    @property
    def spelled_out(self) -> str:
        return f"{self.in_full} ({self.label})" if self.in_full else self.label

    @property
    def heading(self) -> str:
        """Capitalised, apart from minDCF, which has no unit either."""
        return f"{self.label[0].upper()}{self.label[1:]} ({self.unit})" if self.unit else self.label

    def gain(self, one: Estimate, other: Estimate) -> Estimate:
        """Positive where `one` is the better."""
        return one - other if self.higher_is_better else other - one

    def scaled(self, value: float) -> float:
        return value * {"%": 100, "ms": 1000, "minutes": 60}.get(self.unit, 1)

    def number(self, value: float) -> str:
        return f"{self.scaled(value):.{self.digits}f}"

    def with_interval(self, found: Interval) -> str:
        value, low, high = map(self.number, found)
        return "undefined" if value == "nan" else f"{value} [{low}, {high}]"


_EER = Metric("clips", ClipTally.eer, "EER", higher_is_better=False, needs_target=True)
_EVIDENCE = Metric(
    "events", EventTally.hours, "distinct audio", unit="minutes", qualifies="false_alarms_per_hour"
)
METRICS = {
    "eer": _EER._replace(
        in_full="equal error rate",
        meaning="The error rate at the threshold where misses and false alarms are equally likely.",
    ),
    "min_dcf": _EER._replace(
        measure=ClipTally.min_dcf,
        label="minDCF",
        unit="",
        digits=3,
        meaning="Minimum detection cost: the least weighted sum of miss and false-alarm rates.",
    ),
    "eer_under_1s": _EER._replace(label="EER of events under 1 s", seconds=(0, 1)),
    "eer_over_1s": _EER._replace(label="EER of events of 1 s or more", seconds=(1, float("inf"))),
    "accuracy": Metric("clips", ClipTally.accuracy, "accuracy"),
    "balanced_accuracy": Metric(
        "clips",
        ClipTally.balanced_accuracy,
        "balanced accuracy",
        meaning="The share of each class that is labelled correctly, averaged over the classes.",
    ),
    "f1": Metric(
        "events",
        EventTally.f1,
        "event F1",
        meaning="The harmonic mean of precision and recall, where label and timing must both fit.",
    ),
    "found": Metric(
        "events",
        EventTally.found,
        "events found",
        meaning="Events that a detection of their class touches, even if its timing is loose.",
    ),
    "false_alarms_per_hour": Metric(
        "events", EventTally.false_alarms_per_hour, "false alarms", False, "per hour"
    ),
    "precision": Metric("events", EventTally.precision, "event precision"),
    "recall": Metric("events", EventTally.recall, "event recall"),
    "onset_error_s": Metric("events", EventTally.onset_error, "median onset error", False, "ms", 0),
    "distinct_hours": _EVIDENCE,
    "others_per_hour": _EVIDENCE._replace(
        measure=EventTally.others_per_hour, label="other clips", unit="per hour", digits=0
    ),
}


def metrics_of(task: Task, target: str | None) -> dict[str, Metric]:
    return {
        name: metric
        for name, metric in METRICS.items()
        if metric.task == task and (target or not metric.needs_target)
    }


def tabled(task: Task, target: str | None) -> list[str]:
    """The metrics worth a table. The first ranks the systems."""
    metrics = metrics_of(task, target)
    if task == "events":
        return [name for name, one in metrics.items() if not one.is_detail]
    if target:
        return [name for name, one in metrics.items() if one.needs_target]
    return list(dict.fromkeys(["balanced_accuracy", *metrics]))
