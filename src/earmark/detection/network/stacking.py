"""Stacking the two stages: a logistic regression with a Gaussian prior, on held-out proposals."""

import numpy as np
from scipy.optimize import minimize

from earmark.arrays import Array
from earmark.detection.network.logits import sigmoid
from earmark.detection.network.verifier import CLASSIFIER_CUE, CUES

# A column for each of CUES. The second row is for the network alone.
_PRIOR_MEANS = np.array([[0.9, -2.0, 2.5, -0.3], [1.3, -2.0, 0.0, -0.3]])
_PRIOR_PRECISIONS = np.array([8.0, 1.0, 1.0, 2.0])
_OFFSET_PRECISION, _CLASS_OFFSET_PRECISION = 0.5, 4.0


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
