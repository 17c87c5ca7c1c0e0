"""Per-clip scores of one system in one test condition."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Folds
from earmark.methods.base import Clips
from earmark.model.model import Model
from earmark.model.training import over_classes
from earmark.scoring.clips import margins
from earmark.seeds import generator
from earmark.storage.csv_io import read_csv, write_csv

_SCORE = "score_"


@dataclass(frozen=True)
class Scores:
    """One row for each time a clip was tested, in the order that the clips were scored."""

    classes: list[str]
    folds: Array
    rows: Array  # of the test manifest
    values: Array  # (tests, classes)

    @classmethod
    def gather(cls, split: Folds, parts: Sequence[tuple[Array, Array]]) -> "Scores":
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
    def load(cls, path: str | Path) -> "Scores":
        table = read_csv(path)
        columns = [name for name in table[0] if name.startswith(_SCORE)]
        return cls(
            [name.removeprefix(_SCORE) for name in columns],
            np.array([row["fold"] for row in table]),
            np.array([int(row["clip"]) for row in table]),
            np.array([[float(row[name]) for name in columns] for row in table]),
        )


def score_clips(model: Model, features: Clips, rows: Array, classes: Sequence[str]) -> Array:
    """What `earmark predict` makes of these clips in this order. No label is within reach."""
    decisions = model.predict_features(features[row] for row in rows.tolist())
    return over_classes(np.array([one.scores for one in decisions]), model.classes, classes)


def score_folds(models: Iterable[Model], split: Folds, features: Clips, seed: int) -> Scores:
    """Each model scores its fold as a shuffled stream."""
    parts = []
    for index, (model, fold) in enumerate(zip(models, split.folds, strict=True)):
        rows = generator(seed, "stream", index).permutation(fold.test)
        parts.append((rows, score_clips(model, features, rows, split.trained.classes)))
    return Scores.gather(split, parts)
