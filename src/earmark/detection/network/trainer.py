"""Training both stages. A held-out side first checks them, and only then joins their training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array
from earmark.detection.finder import Check, Progress
from earmark.detection.network import verifier
from earmark.detection.network.architecture import initial_weights
from earmark.detection.network.batches import Batches, Example, example_of
from earmark.detection.network.fitting import fit
from earmark.detection.network.labelling import LabelledScene, ProposalLabeller
from earmark.detection.network.proposals import FrameNetwork
from earmark.detection.network.sides import Side, Sources
from earmark.detection.network.timing import Timing
from earmark.detection.network.validation import HeldOut
from earmark.features.bands import LEVELS, network_bank
from earmark.methods.robust.regression import TwoRegressions
from earmark.parallel import process_map
from earmark.seeds import generator

# At full effort. Fewer than _ENOUGH_EVENTS have less to teach, and get less. Many classes of
# clips get more, since each must be mixed into its own share of the scenes.
_STEPS, _FINAL_STEPS, _FINAL_PACE = 1300, 250, 0.25
_NETWORK_SCENES, _CLASSIFIER_SCENES, _HELD_SCENES = 450, 1800, 300
_MOVED_SECONDS, _MOST_MOVED = 3000, 260  # of annotated recordings, labelled again in other places
_ENOUGH_EVENTS, _LEAST_SHARE = 150, 0.45
_MOST_FOR_CLASSES = 1.5
_UNEVENTFUL_SHARE = 0.7  # of scenes, for one class: false proposals vary far more than true ones
_STAGES = 5

Random = np.random.Generator


class Trained(NamedTuple):
    network: FrameNetwork
    classifier: TwoRegressions | None
    coefficients: Array
    checks: dict[str, Check]


class Trainer:
    def __init__(self, sources: Sources, seed: int, effort: float) -> None:
        self._sources, self._classes, self._seed = sources, sources.classes, seed
        self._timing = Timing.for_events(sources.durations, sources.gaps)
        share = np.sqrt(sources.events / _ENOUGH_EVENTS)
        for_classes = min(max(1, len(sources.everything.clips)) ** 0.25, _MOST_FOR_CLASSES)
        self._effort = effort * for_classes * float(np.clip(share, _LEAST_SHARE, 1))

    def train(self, describe: verifier.Describer, progress: Progress) -> Trained:
        training, held, everything = (
            self._sources.training,
            self._sources.held,
            self._sources.everything,
        )
        bank = network_bank()
        progress(0, _STAGES)
        batches = self._batches(training, "training", _NETWORK_SCENES)
        progress(1, _STAGES)
        weights = initial_weights(LEVELS, 2 * len(self._classes), generator(self._seed, "weights"))
        weights = self._fit_network(weights, batches, "training", _STEPS, 1.0)
        progress(2, _STAGES)

        labeller = ProposalLabeller(
            self._classes, FrameNetwork(bank, weights, self._timing), describe
        )
        labelled = [
            *self._label_recorded(labeller, training, checking=False),
            *self._label_moved(labeller, training),
            *self._label_mixed(labeller, training, _CLASSIFIER_SCENES, checking=False),
        ]
        progress(3, _STAGES)
        recorded = self._label_recorded(labeller, held, checking=True)
        mixed = self._label_mixed(labeller, held, _HELD_SCENES, checking=True)
        coefficients, checks = HeldOut(self._classes, recorded, mixed, held.mixer.clips).check(
            self._classifier(labelled), self._timing, everything.clips.keys()
        )
        progress(4, _STAGES)

        needed = coefficients[verifier.CLASSIFIER_CUE] != 0
        classifier = self._classifier([*labelled, *recorded, *mixed]) if needed else None
        rest = self._batches(Side(everything, held.excerpts), "all", _HELD_SCENES)
        batches = replace(
            batches,
            recorded=[*batches.recorded, *rest.recorded],
            mixed=[*batches.mixed, *rest.mixed],
            backgrounds=[*batches.backgrounds, *rest.backgrounds],
        )
        weights = self._fit_network(weights, batches, "all", _FINAL_STEPS, _FINAL_PACE)
        progress(_STAGES, _STAGES)
        return Trained(FrameNetwork(bank, weights, self._timing), classifier, coefficients, checks)

    def _draws[Result](
        self, work: Callable[[Random], Result], count: float, *use: str
    ) -> Iterator[Result]:
        """Each has a generator of its own, so the number of cores changes none."""
        seed = self._seed  # or all of `self` would travel with the work
        return process_map(lambda at: work(generator(seed, *use, at)), self._scaled(count))

    def _scaled(self, count: float) -> int:
        return int(np.ceil(count * self._effort))

    def _batches(self, side: Side, name: str, scenes: int) -> Batches:
        def mixed(count: float, eventful: bool) -> list[Example]:
            def example(rng: Random) -> Example:
                return example_of(side.mixer.scene(rng, eventful), self._classes, self._timing.hop)

            return list(self._draws(example, count, name, "events" if eventful else "backgrounds"))

        share = 0.0
        if side.excerpts:  # each kind of data gets a fair part of the steps, however small
            share = min(max(self._sources.recorded_fraction, 0.2), 0.7) if side.mixer.clips else 0.9
        return Batches(
            [example_of(one.scene, self._classes, self._timing.hop) for one in side.excerpts],
            mixed(scenes * bool(side.mixer.clips), eventful=True),
            mixed(scenes / 4, eventful=False),
            share,
            side.mixer.speed_range,
        )

    def _fit_network(
        self, weights: list[Array], batches: Batches, name: str, steps: int, pace: float
    ) -> list[Array]:
        drawn = self._draws(batches.draw, steps, name, "batch")
        return fit(weights, drawn, self._scaled(steps), pace)

    def _label_mixed(
        self, labeller: ProposalLabeller, side: Side, count: int, checking: bool
    ) -> list[LabelledScene]:
        def label(rng: Random) -> LabelledScene:
            eventful = rng.random() > _UNEVENTFUL_SHARE / max(1, len(side.mixer.clips)) ** 0.7
            return labeller.label(side.mixer.scene(rng, eventful), rng, checking)

        use = "held" if checking else "training"
        return list(self._draws(label, count if side.mixer.clips else count / 10, use, "proposals"))

    def _label_recorded(
        self, labeller: ProposalLabeller, side: Side, checking: bool
    ) -> list[LabelledScene]:
        def label(number: int) -> LabelledScene:
            scene, stands_for = side.excerpts[number]
            labelled = labeller.label(scene, generator(self._seed, "excerpt", number), checking)
            return labelled._replace(stands_for=stands_for)

        return list(process_map(label, len(side.excerpts)))

    def _label_moved(self, labeller: ProposalLabeller, side: Side) -> list[LabelledScene]:
        """The network hardly errs on its own recordings, so they are disguised to find errors."""

        def label(rng: Random) -> LabelledScene:
            excerpt = side.excerpts[int(rng.integers(len(side.excerpts)))]
            return labeller.label(side.mixer.moved(excerpt.scene, rng), rng)

        if not side.excerpts:
            return []
        seconds = np.mean([excerpt.scene.seconds for excerpt in side.excerpts])
        return list(self._draws(label, min(_MOST_MOVED, float(_MOVED_SECONDS / seconds)), "moved"))

    def _classifier(self, labelled: Sequence[LabelledScene]) -> TwoRegressions | None:
        rows = [row for one in labelled for row in one.rows]
        if len({row.target for row in rows}) < 2:
            return None
        features, targets = zip(*rows, strict=True)
        return verifier.untrained_classifier(self._seed).fit(features, targets)
