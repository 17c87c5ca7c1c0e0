"""Fusing the score files of systems, whatever their features, training and scales."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.corpus.splits import Fold
from earmark.evaluation.fold_models import folds_of_part
from earmark.evaluation.scores import Scores
from earmark.methods.base import System, training_of
from earmark.methods.dataset import Dataset
from earmark.methods.fusion import fuse
from earmark.methods.spread import held_out_spread
from earmark.storage.csv_io import read_csv, write_csv


def write_spreads(
    path: Path,
    dataset: Dataset,
    folds: Sequence[Fold],
    part: tuple[int, int],
    untrained: Callable[[], System],
    seed: int,
) -> None:
    """The spread of a system's scores in each fold of this job, from its training side alone."""
    rows = []
    for _, fold in folds_of_part(folds, part):
        training = training_of(dataset.subset(fold.train))
        rows.append({"fold": fold.name, "spread": held_out_spread(untrained, training, seed)})
    write_csv(path, rows, ("fold", "spread"))


def read_spreads(files: Iterable[str]) -> dict[str, float]:
    return {row["fold"]: float(row["spread"]) for file in files for row in read_csv(file)}


def standardised(scores: Scores, spreads: Mapping[str, float]) -> Scores:
    divisors = np.array([spreads[fold] for fold in scores.folds.tolist()])
    return replace(scores, values=scores.values / divisors[:, None])


def fuse_scores(parts: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """In the order of the first. Systems score the same clips, but not all in the same order."""
    orders = [np.lexsort((part.rows, part.folds)) for part in parts]
    places = orders[0].argsort()
    aligned = (part.values[order[places]] for part, order in zip(parts, orders, strict=True))
    return replace(parts[0], values=fuse(aligned, weights))
