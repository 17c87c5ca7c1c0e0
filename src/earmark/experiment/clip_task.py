"""The task of labelling clips: each clip's scores in one test condition, and their metrics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Fold, Folds
from earmark.errors import EarmarkError
from earmark.experiment.fold_models import fold_files, folds_of_part
from earmark.experiment.metrics import Measured, metrics_of
from earmark.methods.dataset import Clips, Dataset
from earmark.methods.fusion import fuse, held_out_spread
from earmark.methods.system import System, training_of
from earmark.model.adapting import adapt_model
from earmark.model.model import Model
from earmark.model.training import over_classes
from earmark.scoring.bootstrap import Estimate, GroupBootstrap
from earmark.scoring.error_rates import ClipTally, margins
from earmark.seeds import generator
from earmark.storage.csv_files import read_csv, write_csv

_SCORE = "score_"


@dataclass(frozen=True)
class Scores:
    """One row for each time a clip was tested, in the order that the clips were scored."""

    classes: list[str]
    folds: Array
    rows: Array  # of the test manifest
    values: Array  # (tests, classes)

    @classmethod
    def gather(cls, split: Folds, parts: Sequence[tuple[Array, Array]]) -> Scores:
        """From each fold's rows and their scores."""
        rows, values = zip(*parts, strict=True)
        folds = np.repeat([fold.name for fold in split.folds], [len(part) for part in rows])
        return cls(split.trained.classes, folds, np.concatenate(rows), np.concatenate(values))

    @property
    def predicted(self) -> Array:
        return np.asarray(np.array(self.classes)[self.values.argmax(axis=1)])

    def margin(self, label: str) -> Array:
        """How far `label` is ahead of its best rival."""
        return margins(self.values, self.classes.index(label))

    def save(self, path: Path, manifest: Manifest) -> None:
        columns = [_SCORE + label for label in self.classes]
        tests = zip(
            self.folds.tolist(), self.rows.tolist(), self.predicted, self.values, strict=True
        )
        write_csv(
            path,
            [
                {"fold": fold, "clip": row, "path": manifest.clips[row].path}
                | {"label": manifest.clips[row].label, "predicted": predicted}
                | dict(zip(columns, values.round(9).tolist(), strict=True))
                for fold, row, predicted, values in tests
            ],
        )

    @classmethod
    def load(cls, path: str | Path) -> Scores:
        table = read_csv(path)
        columns = [name for name in table[0] if name.startswith(_SCORE)]
        return cls(
            [name.removeprefix(_SCORE) for name in columns],
            np.array([row["fold"] for row in table]),
            np.array([int(row["clip"]) for row in table]),
            np.array([[float(row[name]) for name in columns] for row in table]),
        )


def score_clips(model: Model, features: Clips, rows: Array, classes: Sequence[str]) -> Array:
    """The scores behind `earmark predict`'s labels, in this order. No label is within reach."""
    scores = model.system.score_stream(features[row] for row in rows.tolist())
    return over_classes(np.array(list(scores)), model.classes, classes)


def score_folds(models: Iterable[Model], split: Folds, features: Clips, seed: int) -> Scores:
    """Each model scores its fold as a shuffled stream."""
    parts = []
    for index, (model, fold) in enumerate(zip(models, split.folds, strict=True)):
        rows = generator(seed, "stream", index).permutation(fold.test)
        parts.append((rows, score_clips(model, features, rows, split.trained.classes)))
    return Scores.gather(split, parts)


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
                adapted = adapt_model(model, recordings, dataset.subset(fold.train)).model
                values.append(score_clips(adapted, features, scored, split.trained.classes))
        parts.append((np.concatenate(halves), np.concatenate(values)))
    return Scores.gather(split, parts)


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


@dataclass
class ClipMeasures:
    """Turns each cell's score file into its metrics."""

    manifest: Manifest  # of the corpus that is tested
    target: str | None
    pooled: bool  # False for few-shot draws, which overlap
    costs: Mapping[str, float]
    seed: int

    def measure(self, file: str) -> dict[str, Measured]:
        scores, found = Scores.load(file), {}
        if self.target and self.target not in self.manifest.labels[scores.rows]:
            raise EarmarkError(
                f"no clip of the target '{self.target}' is tested, so it has no EER. It must lie "
                "in several groups and folds, or in the test corpus. Add recordings of it, or "
                "remove `target` from the corpus."
            )
        seconds = self.manifest.column("seconds")[scores.rows]
        whole = self._tallies(scores, np.ones(len(seconds), bool))
        for name, metric in metrics_of("clips", self.target).items():
            shortest, longest = metric.seconds or (0, np.inf)
            chosen = (shortest <= seconds) & (seconds < longest)
            if tallies := self._tallies(scores, chosen) if metric.seconds else whole:
                estimate = Estimate.mean([metric.measure(tally) for tally in tallies])
                found[name] = Measured(estimate, len(np.unique(scores.rows[chosen])))
        return found

    @cached_property
    def _bootstrap(self) -> GroupBootstrap:
        return GroupBootstrap(self.manifest.groups, self.seed)

    def _tallies(self, scores: Scores, chosen: Array) -> list[ClipTally]:
        """Folds are pooled. Few-shot draws overlap, so each is measured alone and then averaged."""
        draws = np.zeros(len(chosen)) if self.pooled else scores.folds
        truth = np.searchsorted(scores.classes, self.manifest.labels[scores.rows])
        groups = self.manifest.groups[scores.rows]
        target = scores.classes.index(self.target) if self.target else None
        return [
            ClipTally(
                scores.values[own], truth[own], groups[own], self._bootstrap, target, **self.costs
            )
            for own in (chosen & (draws == draw) for draw in np.unique(draws[chosen]))
        ]
