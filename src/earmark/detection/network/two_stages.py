"""A frame network proposes events, and a classifier verifies each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Interval

from earmark.arrays import SAMPLE_RATE, Array, Signal, prefixed, under
from earmark.detection.finder import (
    MAX_EFFORT,
    MIN_EFFORT,
    Check,
    Classifier,
    Event,
    Finder,
    FinderAdaptation,
    Progress,
)
from earmark.detection.network import verifier
from earmark.detection.network.proposals import STRONG_ACTIVITY, FrameNetwork, Proposal, Proposer
from earmark.detection.network.timing import Timing
from earmark.methods.dataset import Dataset
from earmark.parallel import ONE_CORE, Cores
from earmark.scenes.noise import Noise
lazy from earmark.detection.network.mining import learn_place, share_still_found
lazy from earmark.detection.network.sides import material_of
lazy from earmark.detection.network.trainer import Trainer  # detection needs no JAX

# The least activity of a candidate, and of one that the second stage is asked about.
_FLOORS, _FORMAT_2_FLOORS = (0.0, STRONG_ACTIVITY), (0.25, 0.0)
_REJECTED = -1.0  # stands in for the second stage's score where it is not asked
_MIN_BACKGROUND_SECONDS = 30
_TOO_LITTLE = (
    "`detect` is unchanged: it needs {:.2g} s of background, in recordings of {:.2g} s or more."
)
_HARMFUL = "`detect` is unchanged: it would have lost most of its surest events."


@dataclass(eq=False, kw_only=True)
class Network(Finder):
    has_own_scores = True
    adapts_with_dataset = True

    effort: Annotated[float, Interval(ge=MIN_EFFORT, le=MAX_EFFORT)] = 1.0

    def fit(self, classifier: Classifier, dataset: Dataset, progress: Progress) -> dict[str, Check]:
        return self._learn(verifier.describer(classifier), dataset, (), progress)

    def _learn(
        self,
        describe: verifier.Describer,
        dataset: Dataset,
        false_alarms: Sequence[Signal],
        progress: Progress,
    ) -> dict[str, Check]:
        material = material_of(dataset, false_alarms, self.seed)
        trained = Trainer(material, self.seed, self.effort).train(describe, progress)
        self.classes = material.classes
        self.weakest, self.strong = _FLOORS
        self.network, self.classifier, self.coefficients, checks = trained
        return checks

    def adapt(
        self,
        classifier: Classifier,
        recordings: Iterable[Iterable[Signal]],
        dataset: Dataset,
        progress: Progress,
    ) -> FinderAdaptation:
        """Train afresh with the place's background and false alarms, unless that loses events."""
        describe = verifier.describer(classifier)
        place = learn_place(self.network, partial(self._hear, describe), recordings, self.seed)
        sample = [[piece] for piece in place.pieces]
        seconds, slowdown = sum(map(len, place.backgrounds)) / SAMPLE_RATE, dataset.hearing.slowdown
        if seconds < _MIN_BACKGROUND_SECONDS:
            message = _TOO_LITTLE.format(_MIN_BACKGROUND_SECONDS / slowdown, 2 / slowdown)
            return FinderAdaptation(None, message, {}, sample)
        noises = [*dataset.noises, *(Noise([segment]) for segment in place.backgrounds)]
        adapted = replace(self)
        checks = adapted._learn(
            describe, replace(dataset, noises=noises), place.false_alarms, progress
        )
        if (
            share_still_found(adapted.network, partial(adapted.score, describe=describe), place)
            < 0.5
        ):
            return FinderAdaptation(None, _HARMFUL, {}, sample)
        message = (
            f"the detector learned {seconds / slowdown / 60:.2g} minutes of background and "
            f"{len(place.false_alarms)} model-labelled false alarms, and left "
            f"{place.left_out} possible events out."
        )
        return FinderAdaptation(adapted, message, checks, sample)

    def can_report(self, label: str) -> bool:
        return label in self.classes

    def search(
        self,
        classifier: Classifier,
        blocks: Iterable[Signal],
        cores: Cores = ONE_CORE,
        glimpses: bool = False,
    ) -> Iterator[Event | float]:
        def jobs() -> Iterator[tuple[Proposal | float, Proposal | None]]:
            for one in Proposer(self.network, glimpses).search(blocks, cores):
                if not isinstance(one, Proposal):
                    yield one, None
                elif (
                    one.activity >= self.weakest
                    and self.classes[one.target] not in classifier.background
                ):
                    yield one, one

        for one, score in cores.map(partial(self._score_for, classifier), jobs(), batch=16):
            if isinstance(one, Proposal):
                label = self.classes[one.target]
                yield Event(
                    one.onset, one.offset, label, score, one.signal, is_glimpse=one.is_glimpse
                )
            else:
                yield one

    def _score_for(self, classifier: Classifier, proposal: Proposal) -> float:
        return self.score(proposal, verifier.describer(classifier))

    def score(self, proposal: Proposal, describe: verifier.Describer) -> float:
        """The probability that it is an event."""
        asked = self.classifier and proposal.activity >= self.strong
        return self._score_features(proposal, describe(proposal.signal) if asked else None)

    def _hear(self, describe: verifier.Describer, proposal: Proposal) -> tuple[float, Array]:
        features = describe(proposal.signal)
        return self._score_features(proposal, features), features

    def _score_features(self, proposal: Proposal, features: Array | None) -> float:
        cues = verifier.network_cues(proposal, self.network.timing)
        targets = np.array([proposal.target])
        if self.classifier:
            (cues[verifier.CLASSIFIER_CUE],) = (
                [_REJECTED]
                if features is None
                else verifier.classifier_scores(self.classifier, [features], targets)
            )
        return float(verifier.probabilities(cues[None], targets, self.coefficients)[0])

    def learned(self) -> dict[str, Array]:
        bank, weights, timing = self.network
        return (
            {"classes": np.array(self.classes), "coefficients": self.coefficients, "bank": bank}
            | {"floors": np.array([self.weakest, self.strong])}
            | prefixed("timing", timing._asdict())
            | prefixed("network", {f"{at:02}": array for at, array in enumerate(weights)})
            | prefixed("classifier", self.classifier.learned() if self.classifier else {})
        )

    def restore(self, learned: Mapping[str, Array]) -> None:
        self.classes, self.coefficients = learned["classes"].tolist(), learned["coefficients"]
        self.weakest, self.strong = learned.get("floors", _FORMAT_2_FLOORS)
        timing = Timing(**{key: one.tolist() for key, one in under("timing", learned).items()})
        weights = [array for _, array in sorted(under("network", learned).items())]
        self.network = FrameNetwork(learned["bank"], weights, timing)
        self.classifier = None
        if arrays := under("classifier", learned):
            self.classifier = verifier.untrained_classifier(self.seed)
            self.classifier.restore(arrays)
