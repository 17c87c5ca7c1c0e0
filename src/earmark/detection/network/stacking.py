"""How far to trust each cue: a logistic regression on held-out proposals."""

import numpy as np
from scipy.optimize import minimize

from earmark.arrays import Array
from earmark.detection.network.logits import sigmoid
from earmark.detection.network.verifier import CUES, OPINION

# With few held-out events, the weights stay near these. The second row is for the network alone.
_USUAL = np.array([[0.9, -2.0, 2.5, -0.3], [1.3, -2.0, 0.0, -0.3]])
_FIRMNESS = np.array([8.0, 1.0, 1.0, 2.0])
_OFFSET_FIRMNESS, _CLASS_FIRMNESS = 0.5, 4.0


def fit_cue_weights(
    cues: Array, targets: Array, right: Array, weights: Array, classes: int, alone: bool
) -> tuple[Array, float]:
    """The coefficients that `verifier.probabilities` takes, and their loss.

    `alone` leaves out the classifier. Each class's offset stays near one that all share.
    """
    design = np.column_stack([cues, np.ones(len(cues)), np.eye(classes)[targets]])
    design[:, OPINION] *= not alone
    usual = np.r_[_USUAL[int(alone)], np.zeros(1 + classes)]
    firmness = np.r_[_FIRMNESS, _OFFSET_FIRMNESS, np.full(classes, _CLASS_FIRMNESS)]

    def misfit(coefficients: Array) -> float:
        logits = design @ coefficients
        return float(weights @ (np.logaddexp(0, logits) - right * logits))

    def loss(coefficients: Array) -> tuple[float, Array]:
        errors = sigmoid(design @ coefficients) - right
        pull = firmness * (coefficients - usual)
        total = misfit(coefficients) + pull @ (coefficients - usual) / 2
        return total, design.T @ (weights * errors) + pull

    found = minimize(loss, usual, jac=True, method="L-BFGS-B").x
    shared, own = found[len(CUES)], found[len(CUES) + 1 :]
    return np.r_[found[: len(CUES)], shared + own], misfit(found)
