"""Training both stages. A held-out side first checks them, and only then joins their training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from earmark.arrays import Array
from earmark.detection.finder import Check, Progress
from earmark.detection.network import verifier
from earmark.detection.network.architecture import initial_weights
from earmark.detection.network.crops import CropSource, Example, example_of
from earmark.detection.network.fitting import fit
from earmark.detection.network.labelling import LabelledScene, ProposalLabeller
from earmark.detection.network.proposals import FrameNetwork
from earmark.detection.network.sides import Material, SideAudio
from earmark.detection.network.timing import Timing
from earmark.detection.network.validation import HeldOut
from earmark.features.bands import LEVELS, network_bank
from earmark.methods.robust.regression import TwoRegressions
from earmark.parallel import process_map
from earmark.seeds import Random, generator

# At full effort. Annotated recordings teach mostly the network, so its steps grow with them.
_LEAST_STEPS, _MOST_STEPS, _STEPS_GROWTH = 420, 1700, 0.45  # the least is for a minute
_FINAL_SHARE, _FINAL_PACE = 0.15, 0.25
# Clips teach mostly the second stage. Many classes get more, since each must be mixed into its
# own share of the scenes.
_CLIP_STEPS = 560
_NETWORK_SCENES, _CLASSIFIER_SCENES, _HELD_SCENES = 240, 1200, 140
_UNALTERED_SCENES = 300  # at most
_UNEVENTFUL_ONLY = 0.07  # of those numbers, if there are no clips to mix
_MOST_FOR_CLASSES = 1.5
_UNEVENTFUL_SHARE = 0.7  # of scenes, for one class: false proposals vary far more than true ones
_STAGES = 5


class Trained(NamedTuple):
    network: FrameNetwork
    classifier: TwoRegressions | None
    coefficients: Array
    checks: dict[str, Check]


class Trainer:
    def __init__(self, material: Material, seed: int, effort: float) -> None:
        self._material, self._classes, self._seed = material, material.classes, seed
        self._effort = effort
        self._timing = Timing.for_events(material.durations, material.gaps)
        clips = material.everything.clips
        for_classes = min(len(clips) ** 0.25, _MOST_FOR_CLASSES)
        self._scenes = effort * (for_classes if clips else _UNEVENTFUL_ONLY)
        minutes = sum(one.scene.seconds for one in material.training.excerpts) / 60
        steps = min(_LEAST_STEPS * max(1, minutes) ** _STEPS_GROWTH, _MOST_STEPS)
        self._steps = effort * max(steps, _CLIP_STEPS * for_classes**2)

    def train(self, describe: verifier.Describer, progress: Progress) -> Trained:
        training, held, everything = (
            self._material.training,
            self._material.held,
            self._material.everything,
        )
        bank = network_bank()
        progress(0, _STAGES)
        batches = self._batches(training, "training", _NETWORK_SCENES)
        progress(1, _STAGES)
        weights = initial_weights(LEVELS, 2 * len(self._classes), generator(self._seed, "weights"))
        weights = self._fit_network(weights, batches, "training", 1.0, 1.0)
        progress(2, _STAGES)

        labeller = ProposalLabeller(
            self._classes, FrameNetwork(bank, weights, self._timing), describe
        )
        labelled = [
            *self._label_recorded(labeller, training, checking=False),
            *self._label_unaltered(labeller, training),
            *self._label_mixed(labeller, training, _CLASSIFIER_SCENES, checking=False),
        ]
        progress(3, _STAGES)
        recorded = self._label_recorded(labeller, held, checking=True)
        mixed = self._label_mixed(labeller, held, _HELD_SCENES, checking=True)
        held_out = HeldOut(self._classes, recorded, mixed, held.mixer.clips)
        coefficients, checks = held_out.check(
            self._classifier(labelled), self._timing, everything.clips
        )
        checks = {
            label: check._replace(groups=self._material.held_groups[label])
            for label, check in checks.items()
        }
        progress(4, _STAGES)

        needed = coefficients[verifier.CLASSIFIER_CUE] != 0
        classifier = self._classifier([*labelled, *recorded, *mixed]) if needed else None
        rest = self._batches(SideAudio(everything, held.excerpts), "all", _NETWORK_SCENES / 4)
        batches = replace(
            batches,
            recorded=[*batches.recorded, *rest.recorded],
            mixed=[*batches.mixed, *rest.mixed],
            backgrounds=[*batches.backgrounds, *rest.backgrounds],
        )
        weights = self._fit_network(weights, batches, "all", _FINAL_SHARE, _FINAL_PACE)
        progress(_STAGES, _STAGES)
        return Trained(FrameNetwork(bank, weights, self._timing), classifier, coefficients, checks)

    def _draws[Result](
        self, work: Callable[[Random], Result], count: float, *use: str
    ) -> Iterator[Result]:
        """Each has a generator of its own, so the number of cores changes none."""
        seed = self._seed  # or all of `self` would travel with the work
        return process_map(lambda at: work(generator(seed, *use, at)), ceil(count))

    def _batches(self, side: SideAudio, name: str, scenes: float) -> CropSource:
        def mixed(count: float, eventful: bool) -> list[Example]:
            def example(rng: Random) -> Example:
                return example_of(side.mixer.scene(rng, eventful), self._classes, self._timing.hop)

            kind = "events" if eventful else "backgrounds"
            return list(self._draws(example, count * self._scenes, name, kind))

        share = 0.0
        if side.excerpts:  # each kind of data gets a fair part of the steps, however small
            share = (
                min(max(self._material.recorded_fraction, 0.2), 0.7) if side.mixer.clips else 0.9
            )
        return CropSource(
            [example_of(one.scene, self._classes, self._timing.hop) for one in side.excerpts],
            mixed(scenes * bool(side.mixer.clips), eventful=True),
            mixed(scenes / 4 if side.mixer.clips else 2 * scenes, eventful=False),
            share,
            side.mixer.speed_range,
        )

    def _fit_network(
        self, weights: list[Array], batches: CropSource, name: str, share: float, pace: float
    ) -> list[Array]:
        steps = ceil(share * self._steps)
        return fit(weights, self._draws(batches.draw, steps, name, "batch"), steps, pace)

    def _label_mixed(
        self, labeller: ProposalLabeller, side: SideAudio, count: int, checking: bool
    ) -> list[LabelledScene]:
        def label(rng: Random) -> LabelledScene:
            eventful = rng.random() > _UNEVENTFUL_SHARE / max(1, len(side.mixer.clips)) ** 0.7
            return labeller.label(side.mixer.scene(rng, eventful), rng, checking)

        use = "held" if checking else "training"
        return list(self._draws(label, count * self._scenes, use, "proposals"))

    def _label_recorded(
        self, labeller: ProposalLabeller, side: SideAudio, checking: bool
    ) -> list[LabelledScene]:
        def label(number: int) -> LabelledScene:
            scene, stands_for, group = side.excerpts[number]
            labelled = labeller.label(scene, generator(self._seed, "excerpt", number), checking)
            return labelled._replace(stands_for=stands_for, group=group)

        return list(process_map(label, len(side.excerpts)))

    def _label_unaltered(self, labeller: ProposalLabeller, side: SideAudio) -> list[LabelledScene]:
        """Scenes draw real background sounds at random and change them, so some false alarms on
        the very sounds that were given would stay unlearned."""
        scenes = side.mixer.unaltered(
            ceil(_UNALTERED_SCENES * self._effort), generator(self._seed, "unaltered")
        )
        seed = self._seed

        def label(number: int) -> LabelledScene:
            return labeller.label(scenes[number], generator(seed, "unaltered", number))

        return list(process_map(label, len(scenes)))

    def _classifier(self, labelled: Sequence[LabelledScene]) -> TwoRegressions | None:
        rows = [*one.rows for one in labelled]
        if len({row.target for row in rows}) < 2:
            return None
        features, targets = zip(*rows, strict=True)
        return verifier.untrained_classifier(self._seed).fit(features, targets)
