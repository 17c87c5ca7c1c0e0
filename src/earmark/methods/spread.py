"""The scale of a system's scores, which fusion divides them by."""

from collections.abc import Callable

import numpy as np

from earmark.corpus.folds import inner_folds
from earmark.methods.base import System, Training
from earmark.storage.ragged import Selection


def held_out_spread(untrained: Callable[[], System], training: Training, seed: int) -> float:
    """The root mean square of scores about each clip's mean, cross-validated within `training`.

    Scores of the clips that a system trained on would overstate it, the more so as it overfits.
    """
    clips, labels, groups, originals = training
    assigned, everything = inner_folds(labels, groups, seed), np.arange(len(labels))
    splits = [
        (everything[assigned != fold], everything[assigned == fold])
        for fold in np.unique(assigned)
        if len(np.unique(labels[assigned != fold])) > 1
    ]
    variances = []
    for train, test in splits or [(everything, everything)]:  # too few groups to hold any out
        system = untrained().fit(
            Selection(clips, train), labels[train], groups[train], originals[train]
        )
        variances.append(system.decision_function(Selection(clips, test)).var(axis=1))
    return float(np.sqrt(np.concatenate(variances).mean())) or 1.0
