"""Labelling a scene's proposals, to train the second stage and to validate both stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.corpus.annotations import Annotation
from earmark.detection.network.proposals import STRONG_ACTIVITY, FrameNetwork, Proposal
from earmark.detection.network.verifier import NO_EVENT, Describer
from earmark.scenes.mixing import Scene
from earmark.seeds import Random

_MAX_PROPOSED_ROWS = 16  # of a scene


class LabelledProposal(NamedTuple):
    features: Array
    target: int  # a class, or NO_EVENT


class LabelledScene(NamedTuple):
    truth: Scene  # without its audio
    seconds: float
    rows: list[LabelledProposal]  # to train the second stage
    proposals: list[Proposal]  # without their audio; only for validation
    features: list[Array]  # of those
    stands_for: float = 1.0  # its sampling weight: how many scenes it represents
    group: str = ""  # of a recording


@dataclass(frozen=True)
class ProposalLabeller:
    classes: Sequence[str]
    network: FrameNetwork
    describe: Describer

    def label(self, scene: Scene, rng: Random, checking: bool = False) -> LabelledScene:
        """Training rows are mostly proposals, as in detection; up to two are cut at known times.

        With `checking`, every strong proposal is kept too.
        """
        empty = np.zeros(0, np.float32)
        labelled = LabelledScene(replace(scene, signal=empty), scene.seconds, [], [], [])
        proposals = self.network.propose(scene.signal)
        for one in (proposals[index] for index in rng.permutation(len(proposals))):
            target = self._target(
                Annotation(one.onset, one.offset, self.classes[one.target]), scene
            )
            for_training = target is not None and len(labelled.rows) < _MAX_PROPOSED_ROWS
            for_validation = checking and one.activity >= STRONG_ACTIVITY
            features = self.describe(one.signal) if for_training or for_validation else empty
            if for_training and target is not None:
                labelled.rows.append(LabelledProposal(features, target))
            if for_validation:
                labelled.proposals.append(one._replace(signal=empty))
                labelled.features.append(features)

        timing, start = self.network.timing, rng.uniform(0, scene.seconds)
        random_span = Annotation(start, min(start + rng.choice(timing.usual), scene.seconds), "")
        for known in filter(None, (scene.events, [*scene.others, random_span])):
            span = known[int(rng.integers(len(known)))]
            target = self.classes.index(span.label) if span.label else NO_EVENT
            if self._target(span, scene) == target:
                first = round(max(0, span.onset - timing.context) * SAMPLE_RATE)
                last = round((span.offset + timing.context) * SAMPLE_RATE)
                labelled.rows.append(
                    LabelledProposal(self.describe(scene.signal[first:last]), target)
                )
        return labelled

    def _target(self, span: Annotation, scene: Scene) -> int | None:
        """The class that covers half of `span`, its own first; else NO_EVENT; None if unclear."""
        if span.offset <= span.onset:
            return None
        inside: dict[str, float] = {}
        for onset, offset, label in scene.annotations:
            overlap = max(0, min(offset, span.offset) - max(onset, span.onset))
            inside[label] = inside.get(label, 0) + overlap / (span.offset - span.onset)
        for label in sorted(self.classes, key=lambda label: label != span.label):
            if inside.get(label, 0) >= 0.5:
                return self.classes.index(label)
        return NO_EVENT if sum(inside.values()) < 0.1 else None
