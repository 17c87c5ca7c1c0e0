"""From scenes to the random, altered crops that the frame network trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.detection.network.architecture import HOPS_A_FRAME
from earmark.detection.network.timing import core_of
from earmark.features.bands import BANDS, STEP, BandMeter, levels, network_bank
from earmark.scenes.mixing import Scene
from earmark.seeds import Random

_CROPS, _CROP_HOPS = 8, 256
_EDGE_WEIGHT, _EDGE_SAMPLES = 1.5, 2400  # scores count events, which are lost at their edges
_BANDS_A_SPEED = 12  # of band shift, for each unit of a speed range
_WIDEST_MASK = 16
# Recordings are not mixed afresh as clips are, so their crops change more: all in tempo, and a
# share of them in pitch.
_RECORDED_TEMPO, _RECORDED_PITCH, _FAR_PITCH_SHARE = 2, 5, 0.3
_RARE_SHARE, _MOST_WEIGHT = 0.3, 8  # an output that is on for less of the time counts for more


class Example(NamedTuple):
    """A scene as the meter hears it, with what the network should say at each hop."""

    powers: Array  # (hops, BANDS)
    floors: Array  # (steps, BANDS)
    peaks: Array  # (steps, 1)
    targets: Array  # (hops, 2 * classes): each class's cores, then its whole events
    weights: Array  # (hops,)


def example_of(scene: Scene, classes: Sequence[str], hop: int) -> Example:
    signal = np.pad(scene.signal.astype(np.float32), (0, -len(scene.signal) % STEP), "reflect")
    powers, floors, peaks = BandMeter(network_bank(), hop).measure(signal)
    powers = powers.reshape(-1, BANDS)
    targets, weights = np.zeros((len(powers), 2 * len(classes)), bool), np.ones(len(powers))

    def hops(onset: float, offset: float) -> slice:
        first = round(onset * SAMPLE_RATE / hop)
        return slice(first, max(first + 1, round(offset * SAMPLE_RATE / hop)))

    for onset, offset, _ in scene.unsure:
        weights[hops(onset, offset)] = 0
    for onset, offset, label in scene.events:
        targets[hops(*core_of(onset, offset)), classes.index(label)] = True
        targets[hops(onset, offset), len(classes) + classes.index(label)] = True
        weights[hops(onset, offset)] = 1
    edges = np.diff(targets[:, : len(classes)], axis=0, prepend=False).any(axis=1)
    reach = _EDGE_SAMPLES // hop
    nearness = np.convolve(edges, np.hanning(2 * reach + 1))[reach:][: len(targets)]
    weights *= 1 + _EDGE_WEIGHT * np.minimum(nearness, 2)
    return Example(powers, floors[:, 0], peaks[:, 0], targets, weights.astype(np.float32))


@dataclass(frozen=True)
class CropSource:
    recorded: Sequence[Example]
    mixed: Sequence[Example]  # with events
    backgrounds: Sequence[Example]  # without
    recorded_fraction: float  # of the crops
    speed_range: float

    def draw(self, rng: Random) -> tuple[Array, Array, Array]:
        """Levels, targets and their weights."""
        crops = [self._any_crop(rng) for _ in range(_CROPS)]
        for index in np.flatnonzero(rng.random(_CROPS) < 0.5):
            background = self.backgrounds[int(rng.integers(len(self.backgrounds)))]
            crops[index] = _over(crops[index], self._crop(background, rng), rng)
        powers, floors, peaks, targets, weights = map(np.stack, zip(*crops, strict=True))
        inputs = levels(powers, floors, peaks)
        for crop in inputs:
            first = rng.integers(BANDS)
            crop[:, first : first + rng.integers(_WIDEST_MASK)] = 0
        by_frame = targets.reshape(_CROPS, -1, HOPS_A_FRAME, targets.shape[-1])
        targets = by_frame.mean(axis=2, dtype=np.float32)
        return inputs, targets, weights[:, ::HOPS_A_FRAME, None] * (1 + targets * self._rarity)

    @cached_property
    def _rarity(self) -> Array:
        """What each output's events weigh beyond 1, or sparse ones would never be proposed."""
        shares = np.concatenate([one.targets for one in (*self.recorded, *self.mixed)]).mean(axis=0)
        weights = np.sqrt(_RARE_SHARE / (shares + 1e-4)).clip(1, _MOST_WEIGHT)
        return np.asarray(weights - 1, np.float32)

    @cached_property
    def _recorded_ends(self) -> Array:
        return np.cumsum([len(one.powers) for one in self.recorded])

    @cached_property
    def _recorded_events(self) -> tuple[Array, Array]:
        """Each event's example and hop, and running totals that favour the rarer classes."""
        starts = np.array(
            [
                (index, hop, target)
                for index, one in enumerate(self.recorded)
                for hop, target in np.argwhere(np.diff(one.targets, axis=0, prepend=False))
            ]
        ).reshape(-1, 3)
        outputs = starts[:, 2].astype(int)
        return starts[:, :2], np.cumsum(np.bincount(outputs)[outputs] ** -0.5)

    def _any_crop(self, rng: Random) -> Example:
        if rng.random() >= self.recorded_fraction:
            scenes = self.mixed if self.mixed and rng.random() < 0.8 else self.backgrounds
            return self._crop(scenes[int(rng.integers(len(scenes)))], rng)
        places, totals = self._recorded_events
        spreads = _RECORDED_TEMPO, _RECORDED_PITCH if rng.random() < _FAR_PITCH_SHARE else 1
        if len(totals) and rng.random() < 0.3:  # or rare events would hardly ever be drawn
            index, hop = places[totals.searchsorted(rng.random() * totals[-1])]
            start = hop - int(rng.integers(_CROP_HOPS))
            return self._crop(self.recorded[index], rng, spreads, start)
        ends = self._recorded_ends
        return self._crop(self.recorded[ends.searchsorted(rng.random() * ends[-1])], rng, spreads)

    def _crop(
        self,
        whole: Example,
        rng: Random,
        spreads: tuple[int, int] = (1, 1),
        start: int | None = None,
    ) -> Example:
        """A stretch at another tempo, pitch and colour, with floors and peaks for each hop.

        `spreads` multiply the usual ranges of tempo and of pitch.
        """
        tempo_range, pitch_range = (spread * self.speed_range for spread in spreads)
        length, tempo = len(whole.powers), np.exp(rng.uniform(-1, 1) * tempo_range)
        offsets = (np.arange(_CROP_HOPS) * tempo).astype(int)
        room, slack = max(0, length - int(offsets[-1]) - 1), _CROP_HOPS // 8
        if start is None:  # past both ends, or they would hardly ever be heard
            start = int(rng.integers(-2 * slack, room + 2 * slack))
        hops = offsets + min(max(start, 0), room + slack)
        weights = whole.weights.take(hops, mode="clip") * (hops < length)
        hops = np.where(hops < length, hops, 2 * length - 1 - hops).clip(0)  # as a stream ends
        steps = hops // (length // len(whole.floors))

        reach = _BANDS_A_SPEED * pitch_range
        sources = np.clip(np.arange(BANDS) + rng.triangular(-reach, 0, reach), 0, BANDS - 1)
        gains = np.exp(np.interp(range(BANDS), np.linspace(0, BANDS, 6), rng.normal(0, 0.5, 6)))
        change = np.maximum(1 - np.abs(sources - np.arange(BANDS)[:, None]), 0) * gains
        powers, floors = np.array([whole.powers[hops], whole.floors[steps]]) @ change.astype("f")
        return Example(powers, floors, whole.peaks[steps], whole.targets[hops], weights)


def _over(front: Example, back: Example, rng: Random) -> Example:
    """Powers add, so scenes can be mixed here at a fraction of the cost of mixing audio."""
    level = front.powers.mean() / (back.powers.mean() + 1e-12)
    gain = np.float32(level * 10 ** -rng.uniform(0.7, 3))
    return front._replace(
        powers=front.powers + gain * back.powers,
        floors=front.floors + gain * back.floors,
        peaks=np.maximum(front.peaks, gain * back.peaks),
    )
