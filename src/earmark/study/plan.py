"""Everything that the rules need to know about a study, checked before any job starts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from earmark.corpus.lists import read_list
from earmark.corpus.splits import Split
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.experiment.design import METRIC_COLUMNS, Cell, Design, View
from earmark.scenes.conditions import AUGMENTED, CLEAN, Condition, copies_for, enough_copies
from earmark.study.catalogue import Catalogue
from earmark.study.config import DetectionConfig, load_study
from earmark.study.designing import design
from earmark.study.inventory import Inventory
from earmark.study.layout import RESERVED_NAMES, Layout, version_in

LARGE_CORPUS_CLIPS = 3000  # above this, each fold's classifier trains in a job of its own


class Plan:
    def __init__(self, files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> None:
        self.study = study = load_study(files, overrides)
        self.files, self.overrides = files, overrides or {}
        with _within(str(files[-1])):
            self.systems = Catalogue(study, [str(file.parent.resolve()) for file in files[::-1]])
            self._require_noises("augmentation", study.augmentation.noises)
            for name, recipe in self.systems.configured.items():
                self._require_noises(f"systems.{name}", recipe.noises or [])
        self.inventory = Inventory(study)
        with _within(str(files[-1])):
            self.designs = {name: self._design(name) for name in study.experiments}
            for name in study.surveys.keys() & {*RESERVED_NAMES, *study.experiments}:
                raise EarmarkError(f"surveys.{name}: this name is in use. Choose another.")
        self.splits = {one.split.name: one.split for one in study.experiments.values()}
        self.scenes = {
            self.scenes_of(name): self.others_per_hour(name) * one.in_scenes
            for name, one in self.designs.items()
        }
        self._published = (
            read_list(Path(study.published), ["experiment", *METRIC_COLUMNS[:5]])
            if study.published
            else []
        )

    def versions(self, system: str, train: str, clips: int = 1) -> list[str]:
        """The versions of a corpus that a system trains on, if it has at least so many `clips`."""
        if train != AUGMENTED:
            return [version_in(train, "train")]
        recipe, stem, count = self.systems[system], AUGMENTED, self.study.augmentation.copies
        if recipe.noises is not None:
            stem = f"{AUGMENTED}+{'+'.join(recipe.noises)}"
            count = copies_for(recipe.suits_many_copies, True, count)
        count = enough_copies(count, clips)
        return [CLEAN, *(f"{stem}.{copy}" for copy in range(1, count + 1))]

    def least_training_clips(self, corpus: str, split: Split | None) -> int:
        """Of any fold, unless it tests over twice its share. 1 where that is not known yet."""
        if self.inventory.is_annotated(corpus) or (split and split.shots):
            return 1
        tested = 2 / self.inventory.fold_count(corpus) if split and not split.test_corpus else 0
        return max(1, int(len(self.inventory.entries[corpus]) * (1 - tested)))

    def parts(self, corpus: str, split: Split, costly: bool) -> int:
        """How many jobs share the training of one system's folds."""
        large = len(self.inventory.entries[corpus]) > LARGE_CORPUS_CLIPS
        if split.test_corpus or split.shots or not (large or costly):
            return 1
        return self.inventory.fold_count(corpus)

    def tested_corpus(self, experiment: str) -> str:
        settings = self.study.experiments[experiment]
        return settings.split.test_corpus or settings.corpus

    def others_per_hour(self, experiment: str) -> int:
        return round(
            (self.study.experiments[experiment].detection or DetectionConfig()).others_per_hour
        )

    def scenes_of(self, experiment: str) -> str:
        """What tells its files of detections from those of other scenes; empty for recordings."""
        in_scenes = self.designs[experiment].in_scenes
        return f".{self.others_per_hour(experiment)}per_hour" if in_scenes else ""

    def leading(self) -> list[str]:
        """The widest experiment on each corpus and task. The report recommends its winner."""

        def breadth(name: str) -> tuple[bool, int, int, str]:
            one = self.designs[name]  # matched tests say least about robustness
            return not one.matched, len(one.tests()), len(one.rows()), name

        rivals = defaultdict(list)
        for name, one in self.designs.items():
            rivals[self.tested_corpus(name), one.task].append(name)
        return [max(names, key=breadth) for names in rivals.values()]

    def synthetic(self, experiment: str) -> str:
        """A sentence on what part of the audio is generated; empty if none is."""
        study, settings = self.study, self.study.experiments[experiment]
        if any(
            study.corpora[name].generate
            for name in (settings.corpus, self.tested_corpus(experiment))
        ):
            return "Synthetic audio: this shows the workflow, not real performance."
        noises = {Condition.parse(test).noise for test in self.designs[experiment].tests()}
        generated = sorted(name for name in noises if name and study.noises[name].generate)
        return f"Real clips in synthetic noise ({', '.join(generated)})." if generated else ""

    def view(self, experiment: str) -> dict[str, Any]:
        """Its `View`, as plain data for a rule."""
        settings, cells = self.study.experiments[experiment], self.designs[experiment].cells
        view = View(
            name=experiment,
            title=settings.title or experiment,
            paper=settings.paper,
            corpus=self.tested_corpus(experiment),
            shots=settings.split.shots,
            self_training=sorted(
                {one.system for one in cells if self.systems[one.system].spec.get("self_training")}
            ),
            split=settings.split.name,
            synthetic=self.synthetic(experiment),
            adapting=any(self.systems[cell.system].stream for cell in cells),
            design=self.designs[experiment],
            published=[
                {column: row.cells[column] for column in METRIC_COLUMNS[:5]}
                for row in self._published
                if row.cells["experiment"] == experiment
                and tuple(row.cells[key] for key in Cell._fields) in cells
            ],
        )
        return asdict(view)

    def deploy_target(self, model: str) -> str | None:
        """The target that a survey's model is, if this study builds it."""
        pattern, path = Layout(self.study.name).deployed, Path(model)
        target = pattern.format(corpus=path.parent.name, system=path.stem)
        homes = (Path.cwd(), *(file.parent.resolve() for file in self.files))
        is_own = path.parent.name in self.study.corpora and path in (one / target for one in homes)
        return target if is_own else None

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in, and every system spelled out."""
        used = sorted({cell.system for one in self.designs.values() for cell in one.cells})
        systems = {name: asdict(self.systems[name]) for name in used}
        return self.study.model_dump(mode="json", exclude={"surveys"}) | {"systems": systems}

    def _design(self, name: str) -> Design:
        with _within(f"experiments.{name}"):
            if name in RESERVED_NAMES:
                raise EarmarkError("the workflow uses this name. Choose another.")
            return design(self.study.experiments[name], self.study, self.systems, self.inventory)

    def _require_noises(self, key: str, names: Sequence[str]) -> None:
        known = self.study.noises
        raise_all(
            [f"{key}.noises: {unknown('noise', one, known)}" for one in names if one not in known]
        )


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except EarmarkError as error:
        raise EarmarkError(f"{place}: {error}") from None
