"""A deployable model: probabilities and thresholds learned from out-of-fold scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from earmark.arrays import Array
from earmark.corpus.folds import DEFAULT_FOLDS, fewest_groups, grouped_folds
from earmark.errors import raise_all
from earmark.evaluation.bootstrap import GroupBootstrap, interval
from earmark.evaluation.metrics import detection_errors, recognition_rates
from earmark.methods.registry import Spec
from earmark.model.model import DEFAULT_THRESHOLD, Model, softmax
from earmark.model.training import TrainingSet

BACKGROUND_NAMES = ("other", "background")
_FALSE_ACCEPT_SHARE = 0.01


def deployable(
    spec: Spec, data: TrainingSet, rows: Array, progress: Callable[[], None] = lambda: None
) -> Model:
    """Train on `rows`, having cross-validated within them. `progress` is called after each fit."""
    labels, groups = data.manifest.labels[rows], data.manifest.groups[rows]
    classes, targets = np.unique(labels, return_inverse=True)
    scores = np.zeros((len(data.takes), len(rows), len(classes)))
    folds = inner_folds(labels, groups, spec["seed"])
    for fold in np.unique(folds):
        held = folds == fold
        system = data.fit(spec, rows[~held]).system
        held_scores = system.decision_function(data.features(rows[held]))
        scores[:, held] = held_scores.reshape(len(data.takes), -1, len(classes))
        progress()
    model = data.fit(spec, rows)
    progress()

    # The first take weighs as much as all of its copies, so that quiet rooms count too.
    weights = np.ones(scores.shape[:2])
    weights[1:] /= max(len(data.takes) - 1, 1)
    weights /= weights.sum(axis=0)
    model = calibrate(
        model, scores.reshape(-1, len(classes)), np.tile(targets, len(scores)), weights.ravel()
    )
    model.background = [label for label in model.classes if label.lower() in BACKGROUND_NAMES]
    model.notes |= {
        "clips": len(rows),
        "grouped": data.manifest.grouped,
        "folds": len(np.unique(folds)),
        "estimate": _estimate(scores[0], targets, groups, spec["seed"]),
    }
    return model


def inner_folds(labels: Array, groups: Array, seed: int) -> Array:
    count = min(DEFAULT_FOLDS, fewest_groups(labels, groups))
    folds = grouped_folds(labels, groups, count, seed) if count > 1 else groups
    raise_all(
        [
            f"class '{label}' has too few groups of clips to be both trained on and checked. "
            "Add recordings of it from another source, or drop it."
            for label in np.unique(labels)
            if len(np.unique(folds[labels == label])) < 2
        ]
    )
    return folds


def calibrate(model: Model, scores: Array, targets: Array, weights: Array | None = None) -> Model:
    """Fit one slope and an offset a class to held-out `scores`, then set the thresholds.

    A class's threshold lets through 1% of the other classes' clips, and is at least one half.
    """
    from scipy.optimize import minimize

    count = scores.shape[1]
    weights = np.ones(len(targets)) if weights is None else weights
    # Platt's softened targets: a few perfectly separated clips do not justify certainty.
    doubt = 1 / (np.bincount(targets, weights, count)[targets, None] + 2)
    wanted = np.where(np.eye(count, dtype=bool)[targets], 1 - doubt, doubt / (count - 1))
    spread = float(scores.std()) or 1.0

    def loss(parameters: Array) -> tuple[float, Array]:
        given = softmax(parameters[0] * scores / spread + parameters[1:])
        excess = (given - wanted) * weights[:, None]
        gradient = np.r_[(excess * scores).sum() / spread, excess.sum(axis=0)] + parameters * 0.1
        misfit = -weights @ (wanted * np.log(given + 1e-300)).sum(axis=1)
        return misfit + 0.05 * parameters @ parameters, gradient

    bounds = [(1e-3, None), *[(None, None)] * count]
    slope, *offsets = minimize(loss, np.eye(count + 1)[0], jac=True, bounds=bounds).x.tolist()
    model = replace(
        model, slope=slope / spread, offsets=dict(zip(model.classes, offsets, strict=True))
    )
    probabilities = model.calibrated(scores)
    model.thresholds = {
        label: max(DEFAULT_THRESHOLD, float(np.quantile(others, 1 - _FALSE_ACCEPT_SHARE)))
        for target, label in enumerate(model.classes)
        if len(others := probabilities[targets != target, target])
    }
    return model


def _estimate(scores: Array, targets: Array, groups: Array, seed: int) -> dict[str, list[float]]:
    weights = GroupBootstrap(groups, seed).weights(np.arange(len(targets)))
    samples = recognition_rates(scores.argmax(axis=1), targets, weights)
    if scores.shape[1] == 2:
        samples["eer"] = detection_errors(scores[:, 1] - scores[:, 0], targets == 1, weights)["eer"]
    return {metric: list(interval(values)) for metric, values in samples.items()}
