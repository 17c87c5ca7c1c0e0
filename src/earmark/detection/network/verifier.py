"""The second stage: a classifier of what the network proposes, and the final probability."""

from collections.abc import Callable, Sequence

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import at_standard_level
from earmark.detection.finder import Classifier
from earmark.detection.network.proposals import Proposal, sigmoid
from earmark.detection.network.timing import Timing
from earmark.features import descriptor
from earmark.features.front_end import FrontEnd
from earmark.methods.robust.regression import TwoRegressions

NO_EVENT = -1  # the classifier's target for background
CUES = ("network", "rival", "classifier", "brevity")
CLASSIFIER_CUE = CUES.index("classifier")
_MAX_SAMPLES = 4 * SAMPLE_RATE

type Describer = Callable[[Array], Array]


def untrained_classifier(seed: int) -> TwoRegressions:
    return TwoRegressions(centres=2000, balance=0.8, seed=seed)


def describer(classifier: Classifier) -> Describer:
    """The second stage's feature extractor. Of a long proposal it takes the first 4 s."""

    def describe(signal: Array) -> Array:
        signal = signal[:_MAX_SAMPLES].astype(np.float32)
        signal -= signal.mean()
        if classifier.describes_proposals:
            return classifier.features(signal)
        return descriptor.extract(at_standard_level(signal), FrontEnd())

    return describe


def network_cues(proposal: Proposal, timing: Timing) -> Array:
    """A proposal's CUES, with 0 in place of the classifier's score.

    They are the logit of its class's activity, the highest other activity, and the log of how many
    times shorter than usual it is.
    """
    own = float(np.clip(proposal.activity, 0.01, 0.99))
    rival = np.delete(proposal.activities, proposal.target).max(initial=0)
    brevity = np.log(timing.usual[proposal.target] / max(proposal.offset - proposal.onset, 0.01))
    return np.array([np.log(own / (1 - own)), rival, 0, max(brevity, 0)])


def classifier_scores(
    classifier: TwoRegressions, features: Sequence[Array], targets: Array
) -> Array:
    """The classifier's score for each proposal's class, from about -1 to 1."""
    known = classifier.classes_ == targets[:, None]
    return np.asarray((classifier.decision_function(features) * known).sum(axis=1))


def probabilities(cues: Array, targets: Array, coefficients: Array) -> Array:
    """From `cues` (proposals, CUES) and `targets` (proposals,) to each one's probability.

    `coefficients` holds a weight for each cue, then an offset for each class.
    """
    logits = cues @ coefficients[: len(CUES)] + coefficients[len(CUES) :][targets]
    return sigmoid(logits)
