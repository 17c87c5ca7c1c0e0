"""What the trained network makes of a scene: rows for the second stage, and proposals to check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.corpus.recordings import Annotation
from earmark.detection.network.proposals import FrameNetwork, Proposal
from earmark.detection.network.verifier import NO_EVENT, Describer
from earmark.scenes.mixing import Scene

_MOST_PROPOSED_ROWS = 16  # of a scene


class Row(NamedTuple):
    features: Array
    target: int  # a class, or NO_EVENT


class LabelledScene(NamedTuple):
    truth: Scene  # without its audio
    seconds: float
    rows: list[Row]
    proposals: list[Proposal]  # without their audio; only for a check
    features: list[Array]  # of those
    stands_for: float = 1.0  # scenes like it


@dataclass(frozen=True)
class ProposalLabeller:
    classes: Sequence[str]
    network: FrameNetwork
    describe: Describer

    def label(
        self, scene: Scene, rng: np.random.Generator, checking: bool = False
    ) -> LabelledScene:
        """The second stage trains on what it will be shown, so most rows are proposals."""
        silence = np.zeros(0, np.float32)
        heard = LabelledScene(replace(scene, signal=silence), scene.seconds, [], [], [])
        proposals = self.network.propose(scene.signal)
        for one in (proposals[index] for index in rng.permutation(len(proposals))):
            target = self._target(
                Annotation(one.onset, one.offset, self.classes[one.target]), scene
            )
            trains = target is not None and len(heard.rows) < _MOST_PROPOSED_ROWS
            checked = checking and one.is_candidate
            features = self.describe(one.signal) if trains or checked else silence
            if trains and target is not None:
                heard.rows.append(Row(features, target))
            if checked:
                heard.proposals.append(one._replace(signal=silence))
                heard.features.append(features)

        timing, start = self.network.timing, rng.uniform(0, scene.seconds)
        anywhere = Annotation(start, min(start + rng.choice(timing.usual), scene.seconds), "")
        for known in filter(None, (scene.events, [*scene.others, anywhere])):
            span = known[int(rng.integers(len(known)))]
            target = self.classes.index(span.label) if span.label else NO_EVENT
            if self._target(span, scene) == target:
                first = round(max(0, span.onset - timing.context) * SAMPLE_RATE)
                last = round((span.offset + timing.context) * SAMPLE_RATE)
                heard.rows.append(Row(self.describe(scene.signal[first:last]), target))
        return heard

    def _target(self, span: Annotation, scene: Scene) -> int | None:
        """The class that half of a span lies in, its own before any other; None if unclear."""
        if span.offset <= span.onset:
            return None
        inside: dict[str, float] = {}
        for onset, offset, label in scene.annotations:
            shared = max(0, min(offset, span.offset) - max(onset, span.onset))
            inside[label] = inside.get(label, 0) + shared / (span.offset - span.onset)
        for label in sorted(self.classes, key=lambda label: label != span.label):
            if inside.get(label, 0) >= 0.5:
                return self.classes.index(label)
        return NO_EVENT if sum(inside.values()) < 0.1 else None
