"""What every task is, and the tasks by name. Adding one takes a module and a line here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from earmark.corpus.manifest import Manifest
from earmark.registry import Registry
from earmark.scoring.bootstrap import Estimate


class Measured(NamedTuple):
    estimate: Estimate
    tested: int  # clips or events


@dataclass
class Task(ABC):
    """Turns one cell's output file into figures. Intervals, claims and ranking are shared."""

    outputs: ClassVar[str]  # the folder of its output files, under work/
    models: ClassVar[str]  # the folder of the fold models behind them
    presentation: ClassVar[str]  # a module with the same names as earmark.report.clips
    runs_detectors: ClassVar[bool] = False  # whole models on audio, not classifiers on features
    beside_main: ClassVar[tuple[str, ...]] = ()  # metrics without which the main one misleads

    manifest: Manifest  # of the corpus that is tested
    target: str | None
    pooled: bool  # False for few-shot draws, which overlap
    costs: Mapping[str, float]
    seed: int

    @staticmethod
    @abstractmethod
    def tabled(target: str | None) -> list[str]:
        """The metrics worth a table. The first ranks the systems."""

    @abstractmethod
    def measure(self, file: str) -> dict[str, Measured]: ...


TASKS = Registry[Task](
    "task",
    {
        "clips": "earmark.evaluation.tasks.clips:ClipTask",
        "events": "earmark.evaluation.tasks.events:EventTask",
    },
)
