"""Folders of fold models. A large corpus spreads its folds over several, one a job."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from earmark.corpus.splits import Fold
from earmark.methods.material import Material
from earmark.model.model import Model
from earmark.storage.sheets import read_sheet, write_sheet

_COSTS = ("support_vectors", "multiply_adds")


def write_part(
    folder: Path,
    material: Material,
    folds: Sequence[Fold],
    part: tuple[int, int],
    fit: Callable[[Material], Model],
) -> None:
    """Fit and save the folds of job `part[0]` of `part[1]`, and note what each model costs."""
    folder.mkdir()
    costs = []
    for index in range(len(folds))[part[0] - 1 :: part[1]]:
        model = fit(material.clips(folds[index].train))
        model.save(folder / f"fold{index + 1:04}.earmark")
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
