"""Fitting the weights of the two stages, and measuring each class, on held-out scenes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Sized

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

# A column for each of CUES. The second row is for the network alone.
_PRIOR_MEANS = np.array([[0.9, -2.0, 2.5, -0.3], [1.3, -2.0, 0.0, -0.3]])
_PRIOR_PRECISIONS = np.array([8.0, 1.0, 1.0, 2.0])
_OFFSET_PRECISION, _CLASS_OFFSET_PRECISION = 0.5, 4.0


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
        self, classifier: TwoRegressions | None, timing: Timing, from_clips: Collection[str]
    ) -> tuple[Array, dict[str, Check]]:
        """The coefficients of the cues, and how each class fares under them.

        `from_clips` are the classes that have clips, whether or not any could be held out.
        """
        rows = [verifier.network_cues(proposal, timing) for _, proposal, _ in self._proposals]
        cues = np.reshape(rows, (-1, len(verifier.CUES)))
        if classifier and rows:
            features = [features for *_, features in self._proposals]
            cues[:, verifier.CLASSIFIER_CUE] = verifier.classifier_scores(
                classifier, features, self._targets
            )
        correct, weights = self._labels_and_weights(cues[:, 0])
        evidence = cues, self._targets, correct, weights, len(self._classes)
        coefficients, loss = fit_cue_weights(*evidence, network_only=True)
        # Clips always get the second stage, since mixed scenes lack many of a real place's sounds.
        if classifier and (from_clips or loss >= _MIN_LOSS * weights.sum()):
            coefficients, _ = fit_cue_weights(*evidence, network_only=False)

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
        for row, (scene, proposal, _) in enumerate(self._proposals):
            if outcome := outcomes.get((scene, proposal.onset, self._classes[proposal.target])):
                correct[row] = outcome.matched
                if scene < self._recorded:
                    weights[row] = self._scenes[scene].stands_for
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


def fit_cue_weights(
    cues: Array, targets: Array, correct: Array, weights: Array, classes: int, network_only: bool
) -> tuple[Array, float]:
    """The coefficients that `verifier.probabilities` takes, and their summed log loss in nats.

    `cues` is (proposals, CUES). `targets`, `correct` and `weights` are (proposals,).
    `network_only` leaves out the classifier. Class offsets are shrunk towards a common one.
    """
    design = np.column_stack([cues, np.ones(len(cues)), np.eye(classes)[targets]])
    design[:, CLASSIFIER_CUE] *= not network_only
    means = np.r_[_PRIOR_MEANS[int(network_only)], np.zeros(1 + classes)]
    precisions = np.r_[
        _PRIOR_PRECISIONS, _OFFSET_PRECISION, np.full(classes, _CLASS_OFFSET_PRECISION)
    ]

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
