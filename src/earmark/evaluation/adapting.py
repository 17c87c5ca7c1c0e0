"""Scoring a system that adapts, on clips and noise stretches that it did not adapt on."""

from collections.abc import Iterable, Sequence

import numpy as np

from earmark.arrays import Array
from earmark.audio.levels import at_standard_level
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Fold
from earmark.evaluation.scores import Scores
from earmark.methods.base import Clips
from earmark.methods.robust.adaptation import Adaptation, Labelled, adapt_robust
from earmark.methods.robust.system import Robust
from earmark.model.model import Model
from earmark.model.training import TrainingSet
from earmark.seeds import generator
from earmark.storage.ragged import Selection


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


def adapt_on(
    model: Model, data: TrainingSet, clean: Clips, rows: Array, unlabelled: Iterable[Array]
) -> Adaptation:
    """Adapt `model`, which was trained on `rows` of `data`, whose signals are `clean`."""
    assert isinstance(model.system, Robust)
    manifest = data.manifest
    labelled = Labelled(
        Selection(clean, rows), manifest.labels[rows], manifest.groups[rows], data.features(rows)
    )
    return adapt_robust(model.system, labelled, [at_standard_level(one) for one in unlabelled])


def score_adapting(
    models: Iterable[Model],
    folds: Sequence[Fold],
    data: TrainingSet,
    clean: Clips,
    tested: Manifest,
    heard: Clips,
    features: Clips,
    order: str,
) -> Scores:
    """Adapt on the `heard` audio of one half of a fold, score the other's `features`; swap."""
    parts = []
    for model, fold in zip(models, folds, strict=True):
        halves = stream_halves(tested, fold.test, order, model.system.seed)
        values = []
        for scored, other in (halves, halves[::-1]):
            system = model.system
            if len(scored) and len(other):
                system = adapt_on(model, data, clean, fold.train, Selection(heard, other)).system
            if len(scored):
                values.append(system.decision_function(list(Selection(features, scored))))
        parts.append((np.concatenate(halves), np.concatenate(values)))
    return Scores.gather(model.classes, parts)
