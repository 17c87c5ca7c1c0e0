"""One held-out set of whole groups, stratified by class.

The two rules differ on a group that is large for its class: `held_out_groups` takes it only as a
last resort, and `greedy_held_out_mask` whenever the class keeps a clip to train on.
"""

import numpy as np

from earmark.arrays import Array


def held_out_groups(
    labels: Array, groups: Array, one_in: int, rng: np.random.Generator
) -> list[str]:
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


def greedy_held_out_mask(
    labels: Array, groups: Array, fraction: float, rng: np.random.Generator
) -> Array:
    """Whether each clip is held out: `fraction` of each class if possible, and never all of one."""
    names, counts = _class_counts(labels, groups)
    totals = counts.sum(axis=0)
    held_counts, held = np.zeros_like(totals), np.zeros(len(names), bool)
    for group in rng.permutation(len(names)):
        present = counts[group] > 0
        needed = (held_counts < fraction * totals)[present].any()
        if needed and (held_counts + counts[group] < totals)[present].all():
            held[group] = True
            held_counts += counts[group]
    return np.isin(groups, names[held])


def _class_counts(labels: Array, groups: Array) -> tuple[Array, Array]:
    """The groups' names, and how many clips they hold, shaped (groups, classes)."""
    names, rows = np.unique(groups, return_inverse=True)
    classes, columns = np.unique(labels, return_inverse=True)
    counts = np.zeros((len(names), len(classes)), int)
    np.add.at(counts, (rows, columns), 1)
    return names, counts
