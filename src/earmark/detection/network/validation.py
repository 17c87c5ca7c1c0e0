"""Fitting the weights of the two stages, and measuring each class, on held-out scenes."""

from collections import Counter
from collections.abc import Mapping, Sequence, Sized
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize

from earmark.arrays import Array
from earmark.detection.finder import Check
from earmark.detection.network import verifier
from earmark.detection.network.labelling import LabelledScene
from earmark.detection.network.proposals import sigmoid
from earmark.detection.network.timing import Timing
from earmark.detection.network.verifier import CLASSIFIER_CUE, CUES
from earmark.methods.robust.regression import TwoRegressions
from earmark.scoring.matching import Detection, Matching, match_events

_MIN_LOSS = 0.03  # nats a proposal; a network that errs less needs no second stage
_EVENTS_PER_HOUR = 400  # scores are calibrated as if scenes held so many of each class
_REPEATS_THAT_COUNT = 4  # of one held-out clip, in different scenes

# A group's proposals err together, and a few groups say little about other recordings.
_PROPOSALS_THAT_COUNT = 5


class _Prior(NamedTuple):
    """For the weight of each of CUES, then for the offset that all classes share."""

    means: tuple[float, ...]
    precisions: tuple[float, ...]


# Brevity's weight is fixed. Scenes shorten events, and so hide that real false alarms are brief.
_FIXED = 1e4
_FOR_CLIPS = _Prior((0.8, -2.0, 3.0, -0.5, 0.0), (8, 1, 1, _FIXED, 0.5))
_FOR_RECORDINGS = _Prior((1.0, 0.0, 1.0, 0.0, 0.0), (8, 2, 0.5, _FIXED, 0.5))
_CLASS_OFFSET_PRECISION = 8.0
_FEW_CLIPS_OFFSET = 1.5  # for one clip: the fewer there are, the lower new events score


class HeldOut:
    """A class is measured on recordings if they hold any of its events, or else on mixed scenes."""

    def __init__(
        self,
        classes: Sequence[str],
        recorded: Sequence[LabelledScene],
        mixed: Sequence[LabelledScene],
        clips: Mapping[str, Sized],
    ) -> None:
        self._classes, self._scenes, self._recorded = classes, [*recorded, *mixed], len(recorded)
        self._real = {event.label for one in recorded for event in one.truth.events}
        self._synthetic = clips.keys() - self._real
        placed = Counter(event.label for one in mixed for event in one.truth.events)
        expected = _EVENTS_PER_HOUR * sum(one.seconds for one in mixed) / 3600
        self._event_weights = {label: expected / max(placed[label], 1) for label in clips}
        self._mixed_weights = {
            label: min(1, _REPEATS_THAT_COUNT * len(own) / max(expected, 1))
            for label, own in clips.items()
        }
        self._proposals = [
            (scene, proposal, features)
            for scene, one in enumerate(self._scenes)
            for proposal, features in zip(one.proposals, one.features, strict=True)
            if classes[proposal.target]
            in (self._real if scene < len(recorded) else self._synthetic)
        ]
        self._targets = np.array([proposal.target for _, proposal, _ in self._proposals], int)

    def check(
        self, classifier: TwoRegressions | None, timing: Timing, from_clips: Mapping[str, Sized]
    ) -> tuple[Array, dict[str, Check]]:
        """The coefficients of the cues, and how each class fares under them.

        `from_clips` has each class's clips, whether or not any could be held out.
        """
        rows = [verifier.network_cues(proposal, timing) for _, proposal, _ in self._proposals]
        cues = np.reshape(rows, (-1, len(verifier.CUES)))
        if classifier and rows:
            features = [features for *_, features in self._proposals]
            cues[:, verifier.CLASSIFIER_CUE] = verifier.classifier_scores(
                classifier, features, self._targets
            )
        correct, weights = self._labels_and_weights(cues[:, 0])
        prior = _FOR_CLIPS if from_clips else _FOR_RECORDINGS
        offsets = [
            _FEW_CLIPS_OFFSET / np.sqrt(len(from_clips[label]))
            if label in from_clips.keys() - self._real
            else 0.0
            for label in self._classes
        ]
        evidence = cues, self._targets, correct, weights, offsets, prior
        coefficients, loss = _cue_weights(*evidence, network_only=True)
        # Clips always get the second stage, since mixed scenes lack many of a real place's sounds.
        if classifier and (from_clips or loss >= _MIN_LOSS * weights.sum()):
            coefficients, _ = _cue_weights(*evidence, network_only=False)

        matchings = self._matchings(verifier.probabilities(cues, self._targets, coefficients))
        on_recordings = Matching.pooled(
            matching
            for matching, one in zip(matchings[: self._recorded], self._scenes, strict=False)
            for _ in range(round(one.stands_for))
        )
        on_scenes = Matching.pooled(matchings[self._recorded :])
        return coefficients, {
            label: Check(on_recordings, False)
            if label in self._real
            else Check(on_scenes, True, self._event_weights.get(label, 1.0))
            for label in sorted({*self._real, *from_clips})
        }

    def _labels_and_weights(self, scores: Array) -> tuple[Array, Array]:
        """Whether each proposal matches an event, and its sample weight; both (proposals,)."""
        outcomes = {
            (scene, one.onset, one.label): one
            for scene, matching in enumerate(self._matchings(scores))
            for one in matching.detections
        }
        correct, weights = np.zeros((2, len(scores)))
        sizes = Counter(self._scenes[scene].group for scene, *_ in self._proposals)
        for row, (scene, proposal, _) in enumerate(self._proposals):
            if outcome := outcomes.get((scene, proposal.onset, self._classes[proposal.target])):
                correct[row] = outcome.matched
                if scene < self._recorded:
                    share = min(1, _PROPOSALS_THAT_COUNT / sizes[self._scenes[scene].group])
                    weights[row] = share * self._scenes[scene].stands_for
                elif outcome.matched or outcome.false_alarm:  # a clip's parts are only our guess
                    weights[row] = self._mixed_weights[outcome.label]
                    weights[row] *= self._event_weights[outcome.label] if outcome.matched else 1
        return correct, weights

    def _matchings(self, scores: Array) -> list[Matching]:
        detections: list[list[Detection]] = [[] for _ in self._scenes]
        for (scene, one, _), score in zip(self._proposals, scores.tolist(), strict=True):
            detections[scene].append(Detection(*one[:2], self._classes[one.target], score))
        return [
            match_events(one.truth.events, own, one.seconds, one.truth.unsure)
            for one, own in zip(self._scenes, detections, strict=True)
        ]


def _cue_weights(
    cues: Array,
    targets: Array,
    correct: Array,
    weights: Array,
    offsets: Sequence[float],
    prior: _Prior,
    network_only: bool,
) -> tuple[Array, float]:
    """The coefficients that `verifier.probabilities` takes, and their summed log loss in nats.

    `cues` is (proposals, CUES). `targets`, `correct` and `weights` are (proposals,).
    `network_only` leaves out the classifier. Each class's offset is shrunk towards a common one
    plus its entry in `offsets`.
    """
    classes = len(offsets)
    design = np.column_stack([cues, np.ones(len(cues)), np.eye(classes)[targets]])
    design[:, CLASSIFIER_CUE] *= not network_only
    means = np.r_[prior.means, offsets]
    means[CLASSIFIER_CUE] *= not network_only
    precisions = np.r_[prior.precisions, np.full(classes, _CLASS_OFFSET_PRECISION)]

    def log_loss(coefficients: Array) -> float:
        logits = design @ coefficients
        return float(weights @ (np.logaddexp(0, logits) - correct * logits))

    def objective(coefficients: Array) -> tuple[float, Array]:
        errors = sigmoid(design @ coefficients) - correct
        prior_gradient = precisions * (coefficients - means)
        total = log_loss(coefficients) + prior_gradient @ (coefficients - means) / 2
        return total, design.T @ (weights * errors) + prior_gradient

    found = minimize(objective, means, jac=True, method="L-BFGS-B").x
    shared, own = found[len(CUES)], found[len(CUES) + 1 :]
    return np.r_[found[: len(CUES)], shared + own], log_loss(found)
