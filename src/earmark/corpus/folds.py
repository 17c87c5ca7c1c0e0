"""Folds and held-out sets of whole groups, stratified by class."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from sklearn.model_selection import StratifiedGroupKFold

from earmark.arrays import Array
from earmark.corpus.manifest import Clip, Manifest
from earmark.errors import EarmarkError
from earmark.seeds import Random

DEFAULT_FOLDS = 5


def grouped_folds(labels: Array, groups: Array, count: int, seed: int) -> Array:
    """A fold from 1 for each clip. No group spans folds, and classes are spread evenly."""
    folds = np.ones(len(labels), int)
    if count < 2:
        return folds
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # pooled scores need no class in every fold
        for fold, (_, test) in enumerate(splitter.split(labels, labels, groups), 1):
            folds[test] = fold
    return folds


def inner_folds(labels: Array, groups: Array, seed: int) -> Array:
    """As many folds, up to five, as each class that lies in several groups can fill."""
    counts = (len(set(groups[labels == label].tolist())) for label in np.unique(labels))
    count = min((count for count in counts if count > 1), default=1)
    return grouped_folds(labels, groups, min(count, DEFAULT_FOLDS), seed)


def assign_folds(clips: Sequence[Clip], count: int | None, seed: int) -> list[Clip]:
    """Keep the corpus's own folds unless `count` asks for new ones."""
    if count is None and all(clip.fold for clip in clips):
        return list(clips)
    manifest = Manifest(clips)
    largest_class = int(np.unique(manifest.labels, return_counts=True)[1].max())
    most = min(len(set(manifest.groups.tolist())), largest_class)
    if count is None:
        count = min(DEFAULT_FOLDS, most)
    elif count > most:
        raise EarmarkError(
            f"`folds` is {count}, but the corpus has only {most} groups to spread over them. "
            f"Set folds to {most} or fewer, or add recordings."
        )
    folds = grouped_folds(manifest.labels, manifest.groups, count, seed)
    return [replace(clip, fold=str(fold)) for clip, fold in zip(clips, folds, strict=True)]


def held_out_groups(labels: Array, groups: Array, one_in: int, rng: Random) -> list[str]:
    """The names of groups that hold about one in `one_in` of each class, and never all of one."""
    names, counts = _class_counts(labels, groups)
    totals = counts.sum(axis=0)
    held: list[str] = []
    held_counts = np.zeros_like(totals)
    for max_fraction in (1.5 / one_in, 0.5, 0.8):
        lacking = held_counts == 0
        if max_fraction > 0.5 and held:
            break
        for group in rng.permutation(len(names)):
            present = counts[group] > 0
            needed = (lacking & (held_counts < totals / one_in))[present].any()
            fits = (held_counts + counts[group] <= max_fraction * totals)[present].all()
            if needed and fits and names[group] not in held:
                held.append(str(names[group]))
                held_counts += counts[group]
    return held


def _class_counts(labels: Array, groups: Array) -> tuple[Array, Array]:
    """The groups' names, and how many clips they hold, shaped (groups, classes)."""
    names, rows = np.unique(groups, return_inverse=True)
    classes, columns = np.unique(labels, return_inverse=True)
    counts = np.zeros((len(names), len(classes)), int)
    np.add.at(counts, (rows, columns), 1)
    return names, counts
