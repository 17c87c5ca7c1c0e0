"""Intervals from resampling groups, since clips of one group do not vary independently."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.special import betaincinv, gammaincinv

from earmark.arrays import Array
from earmark.seeds import generator

RESAMPLES = 1000
_TAIL = 0.025


class Interval(NamedTuple):
    value: float
    ci_low: float
    ci_high: float


class GroupBootstrap:
    """One set of resamples for a corpus. Sharing it makes every difference a paired one."""

    def __init__(self, groups: Array, seed: int, kind: str = "bootstrap") -> None:
        """Bootstraps of another `kind`, such as places beside speakers, draw independently."""
        self._names = names = np.unique(groups)
        rng = generator(seed, kind)
        self._counts = np.ones((len(names), 1 + RESAMPLES), np.float32)
        for column in range(1, 1 + RESAMPLES):
            drawn = rng.integers(len(names), size=len(names))
            self._counts[:, column] = np.bincount(drawn, minlength=len(names))

    def weights(self, groups: Array) -> Array:
        """How often each of `groups` occurs, shaped (groups, 1 + resamples); first in the data."""
        return np.asarray(self._counts[np.searchsorted(self._names, groups)])


@dataclass(frozen=True)
class Estimate:
    """A figure on the data, then on each resample of it.

    Resampling cannot show errors that never happened to occur, so the interval reaches at least
    `below` and `above` the figure.
    """

    samples: Array
    below: float = 0.0
    above: float = 0.0

    @classmethod
    def proportion(cls, samples: Array, groups: int, scale: float = 1.0) -> Estimate:
        """A figure from 0 to `scale`. If it never varies, Clopper and Pearson's bound applies."""
        reach = scale * (1 - _TAIL ** (1 / max(groups, 1))) if _constant(samples) else 0.0
        return cls(samples, min(reach, samples[0]), min(reach, scale - samples[0]))

    @classmethod
    def rate(cls, samples: Array, count: int, hours: float) -> Estimate:
        """Occurrences an hour, no surer than a Poisson count of that size."""
        if not hours:
            return cls(samples)
        low, high = gammaincinv(count, _TAIL) if count else 0, gammaincinv(count + 1, 1 - _TAIL)
        return cls(samples, (count - low) / hours, (high - count) / hours)

    @classmethod
    def mean(cls, parts: Sequence[Estimate]) -> Estimate:
        samples = np.mean([part.samples for part in parts], axis=0)
        if len(parts) > 1 and not _constant(samples):
            return cls(samples)
        return cls(samples, *np.mean([(part.below, part.above) for part in parts], axis=0))

    def __sub__(self, other: Estimate) -> Estimate:
        """The paired difference."""
        samples = self.samples - other.samples
        if not _constant(samples):
            return Estimate(samples)
        return Estimate(samples, self.below + other.above, self.above + other.below)

    def interval(self) -> Interval:
        """The 95% percentile interval. Resamples on which the figure is undefined are left out."""
        value, usable = self.samples[0], self.samples[np.isfinite(self.samples)]
        if not np.isfinite(value):
            return Interval(np.nan, np.nan, np.nan)
        low, high = np.quantile(usable, [_TAIL, 1 - _TAIL])
        ends = min(low, value - self.below), max(high, value + self.above)
        return Interval(*(round(float(number), 6) + 0.0 for number in (value, *ends)))


def binomial_interval(share: float, trials: int) -> Interval:
    """Clopper and Pearson's, for a share that rests on so many independent trials."""
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, _TAIL) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - _TAIL) if misses else 1
    return Interval(share, float(low), float(high))


def _constant(samples: Array) -> bool:
    usable = samples[np.isfinite(samples)]
    return bool(len(usable)) and bool(np.ptp(np.quantile(usable, [_TAIL, 1 - _TAIL])) < 1e-9)
