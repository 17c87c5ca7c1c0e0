"""Everything that the rules need to know about a study, checked before any job starts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from earmark.corpus.lists import read_list
from earmark.corpus.splits import Split
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.evaluation.design import METRIC_COLUMNS, Cell, Design
from earmark.scenes.names import AUGMENTED, CLEAN
from earmark.study.catalogue import Catalogue
from earmark.study.config import load_study
from earmark.study.experiments import design, noises_in
from earmark.study.inventory import Inventory

LARGE_CORPUS_CLIPS = 3000  # above this, each fold trains in a job of its own
RESERVED_NAMES = ("deploy", "listen", "logs", "work")  # folders beside the experiments' own
_FLAGSHIPS = ("robust", "asst", "sep")


class Plan:
    def __init__(self, files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> None:
        self.study = study = load_study(files, overrides)
        try:
            self.systems = Catalogue(study)
            raise_all(
                [
                    f"augmentation.noises: {unknown('noise', name, study.noises)}"
                    for name in study.augmentation.noises
                    if name not in study.noises
                ]
            )
            # Sorted, so that the order of keys in the config changes nothing.
            order = sorted(
                study.experiments, key=lambda name: (study.experiments[name].corpus, name)
            )
            self.designs = {name: self._design(name) for name in order}
        except EarmarkError as error:
            raise EarmarkError(f"{files[-1]}: {error}") from None
        self.inventory = Inventory(study)
        self.splits = {one.split.name: one.split for one in study.experiments.values()}
        self._published = (
            read_list(Path(study.published), ["experiment", *METRIC_COLUMNS[:5]])
            if study.published
            else []
        )

    def takes(self, train: str) -> list[str]:
        """The derived corpora that make up a training condition."""
        if train == AUGMENTED:
            copies = range(1, self.study.augmentation.copies + 1)
            return [CLEAN, *(f"{AUGMENTED}.{copy}" for copy in copies)]
        return [take(train, "train")]

    def parts(self, corpus: str, split: Split) -> int:
        """How many jobs share the training of one system's folds."""
        if (
            split.test_corpus
            or split.shots
            or len(self.inventory.entries[corpus]) <= LARGE_CORPUS_CLIPS
        ):
            return 1
        return self.inventory.fold_count(corpus)

    def tested_corpus(self, experiment: str) -> str:
        settings = self.study.experiments[experiment]
        return settings.split.test_corpus or settings.corpus

    def featured(self, experiment: str) -> Cell:
        """A cell of the row that figures show in detail: a full method, if there is one."""
        cells = self.designs[experiment].cells
        return next(
            (cell for name in _FLAGSHIPS for cell in cells if cell.system == name), cells[0]
        )

    def synthetic(self, experiment: str) -> str:
        """A sentence on what part of the audio is generated; empty if none is."""
        study, settings = self.study, self.study.experiments[experiment]
        if any(
            study.corpora[name].generate
            for name in (settings.corpus, self.tested_corpus(experiment))
        ):
            return "Synthetic audio: this shows the workflow, not real performance."
        noises = {
            name for test in self.designs[experiment].tests() for name in noises_in(test, study)
        }
        generated = sorted(name for name in noises if study.noises[name].generate)
        return f"Real clips in synthetic noise ({', '.join(generated)})." if generated else ""

    def view(self, experiment: str) -> dict[str, Any]:
        """What tables, figures and the report need to present an experiment."""
        settings, cells = self.study.experiments[experiment], self.designs[experiment].cells
        return {
            "name": experiment,
            "title": settings.title or experiment,
            "corpus": self.tested_corpus(experiment),
            "split": settings.split.name,
            "detection": settings.detection is not None,
            "synthetic": self.synthetic(experiment),
            "featured": self.featured(experiment),
            "design": asdict(self.designs[experiment]),
            "published": [
                {column: row.cells[column] for column in METRIC_COLUMNS[:5]}
                for row in self._published
                if row.cells["experiment"] == experiment
                and tuple(row.cells[key] for key in Cell._fields) in cells
            ],
        }

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in, and every system spelled out."""
        used = sorted({cell.system for one in self.designs.values() for cell in one.cells})
        systems = {name: asdict(self.systems[name]) for name in used}
        return self.study.model_dump(mode="json") | {"systems": systems}

    def _design(self, name: str) -> Design:
        try:
            if name in RESERVED_NAMES:
                raise EarmarkError("the workflow uses this name. Choose another.")
            return design(self.study.experiments[name], self.study, self.systems)
        except EarmarkError as error:
            raise EarmarkError(f"experiments.{name}: {error}") from None


def take(condition: str, side: str) -> str:
    """The derived corpus of a condition on one side. Clean audio serves both."""
    return CLEAN if condition == CLEAN else f"{condition}.{side}"
