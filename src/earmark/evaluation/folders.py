"""Folders of fold models. A large corpus spreads its folds over several, one a job."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.corpus.splits import Fold
from earmark.model.model import Model
from earmark.storage.sheets import read_sheet, write_sheet

_COSTS = ("support_vectors", "multiply_adds")


def write_share(
    folder: Path, folds: Sequence[Fold], share: tuple[int, int], fit: Callable[[Array], Model]
) -> None:
    """Fit and save the folds of job `share[0]` of `share[1]`, and note what each model costs."""
    folder.mkdir()
    costs = []
    for index in range(len(folds))[share[0] - 1 :: share[1]]:
        model = fit(folds[index].train)
        model.save(folder / f"fold{index:04}.earmark")
        costs.append(model.notes)
    write_sheet(folder / "cost.csv", costs, _COSTS)


def fold_models(folders: Iterable[str]) -> Iterator[Model]:
    files = [file for folder in folders for file in Path(folder).glob("fold*.earmark")]
    return map(Model.load, sorted(files, key=lambda file: file.name))


def mean_cost(folders: Iterable[str]) -> dict[str, int]:
    """The mean over folds. Folders of several systems, which are fused, add up."""
    by_system: dict[Path, list[dict[str, str]]] = defaultdict(list)
    for folder in map(Path, folders):
        by_system[folder.parent] += read_sheet(folder / "cost.csv")
    return {
        cost: round(sum(np.mean([int(row[cost]) for row in rows]) for rows in by_system.values()))
        for cost in _COSTS
    }
