"""The task of labelling clips."""

from functools import cached_property

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError
from earmark.evaluation.metrics import metrics_of
from earmark.evaluation.scores import Scores
from earmark.evaluation.tasks.base import Measured, Task
from earmark.scoring.bootstrap import Estimate, GroupBootstrap
from earmark.scoring.clips import ClipTally


class ClipTask(Task):
    outputs, models, presentation = "scores", "models", "earmark.report.clips"

    @staticmethod
    def tabled(target: str | None) -> list[str]:
        if target:
            return [name for name, one in metrics_of("clips", target).items() if one.needs_target]
        return list(dict.fromkeys(["balanced_accuracy", *metrics_of("clips", None)]))

    def measure(self, file: str) -> dict[str, Measured]:
        scores, found = Scores.load(file), {}
        if self.target and self.target not in self.manifest.labels[scores.rows]:
            raise EarmarkError(
                f"no clip of the target '{self.target}' is tested, so it has no EER. It must lie "
                "in several groups and folds, or in the test corpus. Add recordings of it, or "
                "remove `target` from the corpus."
            )
        seconds = self.manifest.column("seconds")[scores.rows]
        whole = self._tallies(scores, np.ones(len(seconds), bool))
        for name, metric in metrics_of("clips", self.target).items():
            shortest, longest = metric.seconds or (0, np.inf)
            chosen = (shortest <= seconds) & (seconds < longest)
            if tallies := self._tallies(scores, chosen) if metric.seconds else whole:
                estimate = Estimate.mean([metric.measure(tally) for tally in tallies])
                found[name] = Measured(estimate, len(np.unique(scores.rows[chosen])))
        return found

    @cached_property
    def _bootstrap(self) -> GroupBootstrap:
        return GroupBootstrap(self.manifest.groups, self.seed)

    def _tallies(self, scores: Scores, chosen: Array) -> list[ClipTally]:
        """Folds are pooled. Few-shot draws overlap, so each is measured alone and then averaged."""
        draws = np.zeros(len(chosen)) if self.pooled else scores.folds
        truth = np.searchsorted(scores.classes, self.manifest.labels[scores.rows])
        groups = self.manifest.groups[scores.rows]
        target = scores.classes.index(self.target) if self.target else None
        return [
            ClipTally(
                scores.values[own], truth[own], groups[own], self._bootstrap, target, **self.costs
            )
            for own in (chosen & (draws == draw) for draw in np.unique(draws[chosen]))
        ]
