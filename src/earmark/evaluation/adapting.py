"""Scoring a system that adapts, on clips and noise segments that it did not adapt on."""

from collections.abc import Iterable

import numpy as np

from earmark.arrays import Array
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Folds
from earmark.evaluation.scores import Scores, score_clips
from earmark.methods.dataset import Clips, Dataset
from earmark.model.model import Model
from earmark.seeds import generator


def stream_halves(manifest: Manifest, rows: Array, order: str, seed: int) -> tuple[Array, Array]:
    """A fold as a stream, cut in the middle between two groups.

    Sorting by class is the tester's doing, to give each half a skewed view of the classes.
    """
    groups = manifest.groups[rows]
    members = [
        rows[groups == name] for name in generator(seed, "halves").permutation(np.unique(groups))
    ]
    if order == "sorted":
        members.sort(key=lambda own: manifest.labels[own[0]])
    ends = np.cumsum([len(own) for own in members])
    stream, cut = np.concatenate(members), ends[np.abs(ends - len(rows) / 2).argmin()]
    return stream[:cut], stream[cut:]


def score_adapting(
    models: Iterable[Model],
    split: Folds,
    dataset: Dataset,
    unlabelled: Clips,
    features: Clips,
    order: str,
) -> Scores:
    """Adapt on the `unlabelled` audio of one half of a fold, score the other's `features`; swap."""
    parts = []
    for model, fold in zip(models, split.folds, strict=True):
        halves = stream_halves(split.tested, fold.test, order, model.system.seed)
        values = []
        for scored, other in (halves, halves[::-1]):
            if len(scored):
                recordings = ([unlabelled[row]] for row in other.tolist())
                adapted = model.adapt(recordings, dataset.subset(fold.train)).model
                values.append(score_clips(adapted, features, scored, split.trained.classes))
        parts.append((np.concatenate(halves), np.concatenate(values)))
    return Scores.gather(split, parts)
