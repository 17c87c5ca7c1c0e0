"""Error rates of weighted clips. `weights` is (clips, samples), and each sample gives one value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Array
from earmark.scoring.bootstrap import Estimate, GroupBootstrap

MISS_COST, FALSE_ALARM_COST = 0.1, 0.99


def error_tradeoff(scores: Array, is_target: Array, weights: Array) -> tuple[Array, Array]:
    """Miss and false-alarm rates at every threshold, from rejecting all to accepting all."""
    order = np.argsort(-scores, kind="stable")
    is_target = is_target[order]
    accepted = np.r_[0, np.flatnonzero(np.diff(scores[order])) + 1, len(order)]  # ties move as one
    targets_accepted = np.r_[0, np.cumsum(is_target)][accepted]
    rates = []
    for rows, counts in ((is_target, targets_accepted), (~is_target, accepted - targets_accepted)):
        totals = np.zeros((np.count_nonzero(rows) + 1, weights.shape[1]))
        np.cumsum(weights[order[rows]], axis=0, out=totals[1:])
        with np.errstate(invalid="ignore"):
            totals /= totals[-1].copy()
        rates.append(totals[counts])
    return 1 - rates[0], rates[1]


def detection_errors(
    scores: Array,
    is_target: Array,
    weights: Array,
    miss: float = MISS_COST,
    false_alarm: float = FALSE_ALARM_COST,
) -> dict[str, Array]:
    """EER, interpolated on the ROC, and the least of `miss * Pmiss + false_alarm * Pfa`."""
    misses, alarms = error_tradeoff(scores, is_target, weights)
    columns = np.arange(weights.shape[1])
    after = np.argmax(alarms >= misses, axis=0)
    start, stop = alarms[after - 1, columns], alarms[after, columns]
    lead, lag = misses[after - 1, columns] - start, stop - misses[after, columns]
    return {
        "eer": start + (stop - start) * lead / (lead + lag),
        "min_dcf": (miss * misses + false_alarm * alarms).min(axis=0),
    }


def recognition_rates(predicted: Array, truth: Array, weights: Array) -> dict[str, Array]:
    """Accuracy, and the mean recall of the classes present."""
    members = (truth == np.unique(truth)[:, None]).astype(np.float32)
    totals = (members @ weights).astype(float)
    hits = ((members * (predicted == truth)) @ weights).astype(float)
    with np.errstate(invalid="ignore"):
        return {
            "accuracy": hits.sum(axis=0) / totals.sum(axis=0),
            "balanced_accuracy": np.nansum(hits / totals, axis=0) / (totals > 0).sum(axis=0),
        }


def margins(scores: Array, column: int) -> Array:
    """How far one class is ahead of its best rival."""
    return np.asarray(scores[:, column] - np.delete(scores, column, axis=1).max(axis=1))


@dataclass(frozen=True)
class ClipTally:
    """Scored clips, ready to be measured with intervals. Classes are columns of `scores`."""

    scores: Array  # (clips, classes)
    truth: Array
    groups: Array
    bootstrap: GroupBootstrap
    target: int | None = None
    miss: float = MISS_COST
    false_alarm: float = FALSE_ALARM_COST

    def accuracy(self) -> Estimate:
        return Estimate.proportion(self._rates["accuracy"], len(np.unique(self.groups)))

    def balanced_accuracy(self) -> Estimate:
        return Estimate.proportion(self._rates["balanced_accuracy"], len(np.unique(self.groups)))

    def eer(self) -> Estimate:
        return Estimate.proportion(self._errors["eer"], self._groups_per_side)

    def min_dcf(self) -> Estimate:
        worst = min(self.miss, self.false_alarm)
        return Estimate.proportion(self._errors["min_dcf"], self._groups_per_side, worst)

    @cached_property
    def _weights(self) -> Array:
        return self.bootstrap.weights(self.groups)

    @cached_property
    def _rates(self) -> dict[str, Array]:
        return recognition_rates(self.scores.argmax(axis=1), self.truth, self._weights)

    @cached_property
    def _errors(self) -> dict[str, Array]:
        assert self.target is not None
        leads, is_target = margins(self.scores, self.target), self.truth == self.target
        return detection_errors(leads, is_target, self._weights, self.miss, self.false_alarm)

    @property
    def _groups_per_side(self) -> int:
        is_target = self.truth == self.target
        return min(len(np.unique(self.groups[side])) for side in (is_target, ~is_target))
