"""Which clips each model trains and is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge, Interval

from earmark.arrays import Array
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import DEFAULT_GROUPS, Manifest
from earmark.errors import EarmarkError, raise_all
from earmark.seeds import generator

_DRAW_ATTEMPTS = 200


@dataclass(frozen=True)
class Fold:
    train: Array  # rows of the training manifest
    test: Array  # rows of the test manifest
    name: str = "1"  # as in the manifest; draws count from 1
    tests_everything: bool = False  # of a test corpus


@dataclass(frozen=True)
class Split:
    """Cross-validation over the manifest's folds, unless `shots` or `test_corpus` is set."""

    shots: Annotated[int, Ge(2)] | None = None  # training clips a class
    draws: Annotated[int, Interval(ge=1, le=1000)] = 10
    test_corpus: str | None = None

    def __post_init__(self) -> None:
        if self.shots and self.test_corpus:
            raise ValueError("give shots or test_corpus, not both")

    @property
    def name(self) -> str:
        if self.shots:
            return f"shots_{self.shots}x{self.draws}"
        return f"tested_on_{self.test_corpus}" if self.test_corpus else "folds"

    def folds(self, train: Manifest, test: Manifest, seed: int) -> list[Fold]:
        """`test` is the same manifest as `train` unless there is a test corpus."""
        if self.shots:
            return [_few_shot(train, self.shots, seed, draw) for draw in range(self.draws)]
        if self.test_corpus:
            return [_across(train, test)]
        folds = cross_validation(train, train.column("fold"))
        if len(train.classes) - len(unchecked(train, folds)) < 2:
            raise EarmarkError(
                f"class '{unchecked(train, folds)[0]}' has no clips left to train on when it is "
                "tested. A study needs two classes that each lie in several groups and folds: "
                "add recordings."
            )
        return folds


class Folds(NamedTuple):
    folds: list[Fold]
    trained: Manifest
    tested: Manifest


def load_folds(split: dict[str, Any], train: str, test: str, seed: int) -> Folds:
    """The folds of a split given as plain data."""
    tested = Manifest.load(test)
    trained = tested if train == test else Manifest.load(train)
    return Folds(Split(**split).folds(trained, tested, seed), trained, tested)


def cross_validation(manifest: Manifest, assigned: Array) -> list[Fold]:
    """A fold for each name in `assigned`. A class is tested only where it was also trained on."""
    folds, labels = [], manifest.labels
    for name in sorted(set(assigned.tolist()), key=lambda name: (len(str(name)), name)):
        # A corpus's own folds may cut through a group; its other clips then sit this fold out.
        trained = ~np.isin(manifest.groups, manifest.groups[assigned == name])
        tested = (assigned == name) & np.isin(labels, labels[trained])
        if tested.any() and len(set(labels[trained].tolist())) > 1:
            folds.append(Fold(np.flatnonzero(trained), np.flatnonzero(tested), str(name)))
    return folds


def unchecked(manifest: Manifest, folds: Sequence[Fold]) -> list[str]:
    """The classes that no fold tests."""
    tested = {*manifest.labels[fold.test].tolist() for fold in folds}
    return [label for label in manifest.classes if label not in tested]


def _across(train: Manifest, test: Manifest) -> Fold:
    trained = {key: clip.path for clip in train.clips for key in (clip.hash, clip.source) if key}
    shared = {clip.path: trained.get(clip.hash) or trained.get(clip.source) for clip in test.clips}
    raise_all(
        [
            f"the test corpus has the class '{label}' and the training corpus does not. "
            "Map or drop it under `labels`."
            for label in test.classes
            if label not in (*train.classes, BACKGROUND)
        ]
        + [
            f"{path} in the test corpus is the same audio as {twin} in the training corpus. "
            "Remove one."
            for path, twin in shared.items()
            if twin
        ]
        + [
            f"the group '{group}' is in both the training and the test corpus. Move it to one, "
            "or rename it if the two are unrelated."
            for group in np.intersect1d(train.groups, test.groups)
            if not group.startswith(DEFAULT_GROUPS)
        ]
    )
    known = np.flatnonzero(np.isin(test.labels, train.classes))
    return Fold(np.arange(len(train)), known, tests_everything=True)


def _few_shot(manifest: Manifest, shots: int, seed: int, draw: int) -> Fold:
    labels, groups = manifest.labels, manifest.groups
    rng = generator(seed, "few-shot", draw)
    for _ in range(_DRAW_ATTEMPTS):
        spent = np.zeros(len(manifest), bool)
        for label in rng.permutation(manifest.classes):
            for group in rng.permutation(np.unique(groups[labels == label])):
                if np.count_nonzero(spent & (labels == label)) >= shots:
                    break
                spent |= groups == group
        untested = sorted(set(manifest.classes) - set(labels[~spent].tolist()))
        if not untested:
            pools = [np.flatnonzero(spent & (labels == label)) for label in manifest.classes]
            train = np.concatenate([rng.choice(pool, shots, replace=False) for pool in pools])
            return Fold(np.sort(train), np.flatnonzero(~spent), str(draw + 1))
    members = labels == untested[0]
    raise EarmarkError(
        f"class '{untested[0]}' has {members.sum()} clips in {len(set(groups[members]))} groups: "
        f"too few to train on {shots} and test on other groups. Lower `shots` or add recordings."
    )
