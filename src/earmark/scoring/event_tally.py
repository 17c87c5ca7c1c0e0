"""Counts of events, ready to be measured with intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Array
from earmark.scoring.bootstrap import Estimate
from earmark.scoring.events import Counts


@dataclass(frozen=True)
class EventTally:
    """A unit is what a resample takes or leaves whole, such as a recording."""

    units: Counts  # each an array over the units
    weights: Array  # (units, 1 + resamples)
    sources: int  # how many independent groups the events come from
    onset_errors: Array  # of each event that was found, in seconds
    onset_units: Array  # the unit of each of those
    others: int | None = None  # clips of other classes that were laid in scenes

    def precision(self) -> Estimate:
        return Estimate.proportion(self._resampled.precision, self.sources)

    def recall(self) -> Estimate:
        return Estimate.proportion(self._resampled.recall, self.sources)

    def f1(self) -> Estimate:
        return Estimate.proportion(self._resampled.f1, self.sources)

    def found(self) -> Estimate:
        return Estimate.proportion(self._resampled.found, self.sources)

    def false_alarms_per_hour(self) -> Estimate:
        counts = self._resampled
        return Estimate.rate(counts.false_alarms_per_hour, counts.false_alarms[0], counts.hours[0])

    def hours(self) -> Estimate:
        return Estimate(self._resampled.hours[:1])

    def others_per_hour(self) -> Estimate:
        return Estimate(
            (np.nan if self.others is None else self.others) / self._resampled.hours[:1]
        )

    def onset_error(self) -> Estimate:
        """The median distance from the true onset."""
        if not len(self.onset_errors):
            return Estimate(np.full(self.weights.shape[1], np.nan))
        order = np.argsort(np.abs(self.onset_errors))
        totals = np.cumsum(self.weights[self.onset_units[order]], axis=0)
        medians = np.abs(self.onset_errors[order])[np.argmax(totals >= totals[-1] / 2, axis=0)]
        return Estimate(np.where(totals[-1] > 0, medians, np.nan))

    @cached_property
    def _resampled(self) -> Counts:
        return Counts._make(np.array(self.units, float) @ self.weights)
