"""Folds of a system that no model file can hold. Each is tested while it is still in memory."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np

from earmark.corpus.splits import Folds
from earmark.evaluation.fold_models import fold_files, folds_of_part
from earmark.evaluation.scores import Scores, score_clips
from earmark.methods.base import Clips, System
from earmark.methods.dataset import Dataset
from earmark.model.model import Model


def write_fold_scores(
    folder: Path,
    dataset: Dataset,
    split: Folds,
    part: tuple[int, int],
    untrained: Callable[[], System],
    tests: Mapping[str, Clips],
) -> None:
    """Train each fold of this job once, and keep its scores in each of the conditions `tests`."""
    folder.mkdir()
    for stem, fold in folds_of_part(split.folds, part):
        model = Model(untrained().fit_dataset(dataset.subset(fold.train)))
        scores = {
            test: score_clips(model, features, fold.test, split.trained.classes)
            for test, features in tests.items()
        }
        np.savez(folder / f"{stem}.npz", allow_pickle=False, **scores)


def gather_fold_scores(folders: Iterable[str], split: Folds, test: str) -> Scores:
    parts = []
    for file, fold in zip(fold_files(folders, ".npz"), split.folds, strict=True):
        with np.load(file) as scores:
            parts.append((fold.test, scores[test]))
    return Scores.gather(split, parts)
