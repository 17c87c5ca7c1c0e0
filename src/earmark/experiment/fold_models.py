"""What training in a study reads and writes: stored features, and folders of fold models.

A large corpus spreads its folds over several folders, one a job.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.corpus.splits import Fold
from earmark.features.front_end import FrontEnd, Unpacked
from earmark.methods.dataset import Clips, Dataset
from earmark.model.model import Model
from earmark.storage.csv_files import read_csv, write_csv
from earmark.storage.ragged import Ragged

_COSTS = ("support_vectors", "multiply_adds")
COST_COLUMNS = ("system", "train", *_COSTS)


def folds_of_part(folds: Sequence[Fold], part: tuple[int, int]) -> list[tuple[str, Fold]]:
    """Those of job `part[0]` of `part[1]`, each with the stem of its file's name."""
    named = [(f"fold{number:04}", fold) for number, fold in enumerate(folds, 1)]
    return named[part[0] - 1 :: part[1]]


def fold_files(folders: Iterable[str], suffix: str) -> list[Path]:
    files = [*Path(folder).glob(f"fold*{suffix}") for folder in folders]
    return sorted(files, key=lambda file: file.name)


def write_part(
    folder: Path,
    dataset: Dataset,
    folds: Sequence[Fold],
    part: tuple[int, int],
    fit: Callable[[Dataset], Model],
) -> None:
    """Fit and save this job's folds, and note what each model costs."""
    folder.mkdir()
    costs = []
    for stem, fold in folds_of_part(folds, part):
        model = fit(dataset.subset(fold.train))
        model.save(folder / f"{stem}.earmark", standalone=False)
        costs.append(model.notes)
    write_csv(folder / "cost.csv", costs, _COSTS)


def fold_models(folders: Iterable[str]) -> Iterator[Model]:
    return map(Model.load, fold_files(folders, ".earmark"))


def mean_cost(folders: Iterable[str]) -> dict[str, int]:
    """The mean over folds. Folders of several systems, which are fused, add up."""
    by_system: dict[Path, list[dict[str, str]]] = defaultdict(list)
    for folder in map(Path, folders):
        by_system[folder.parent] += read_csv(folder / "cost.csv")
    return {
        cost: round(sum(np.mean([int(row[cost]) for row in rows]) for rows in by_system.values()))
        for cost in _COSTS
    }


def stored_features(
    files: Sequence[str], packing: Mapping[str, Any] | None, reread: bool = True
) -> list[Clips]:
    """`packing` has the kind of the features and the front end's settings, if they are packed."""
    if not packing:
        return [Ragged(file) for file in files]
    front_end = FrontEnd(**packing["front_end"])
    return [Unpacked(file, packing["kind"], front_end, reread) for file in files]
