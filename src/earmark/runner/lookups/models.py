"""For the jobs that train and test systems."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from earmark.detection.registry import FINDERS
from earmark.evaluation.tasks.base import TASKS
from earmark.features.settings import KINDS
from earmark.methods.registry import METHODS
from earmark.runner.lookups.directives import Settings, Wildcards, one_of, stopping_on_bad_input
from earmark.runner.lookups.features import FeatureLookups
from earmark.scenes.names import AUGMENTED, CLEAN, Condition
from earmark.study.catalogue import Recipe
from earmark.study.layout import version_in


class ModelLookups(FeatureLookups):
    def systems_that_are(self, kind: str) -> str:
        used = {cell.system for design in self._plan.designs.values() for cell in design.cells}
        for _ in ("parts", "their bases"):
            used |= {leaf for name in used for leaf in self._plan.systems[name].trained}
        return one_of(name for name in used if self._plan.systems[name].kind == kind)

    def training_features(self, w: Wildcards) -> list[str]:
        system, train = self._training(w)
        return self._features(w.corpus, system, self._plan.versions(system, train))

    def test_features(self, w: Wildcards) -> str:
        return self.features_in(w, [w.test])[0]

    def features_in(self, w: Wildcards, tests: Iterable[str]) -> list[str]:
        versions = (version_in(test, "test") for test in tests)
        return self._features(self.tested_corpus(w), w.system, versions)

    def adaptation_version(self, w: Wildcards) -> tuple[str, str]:
        """The corpus and version that a system adapts to."""
        return self.tested_corpus(w), version_in(w.test, "train")

    def tests_of(self, w: Wildcards) -> list[str]:
        """Every condition in which any experiment tests one training, alone or in a fusion."""
        plan, experiments = self._plan, self._study.experiments
        return sorted(
            {
                cell.test
                for name, design in plan.designs.items()
                if (experiments[name].corpus, experiments[name].split.name) == (w.corpus, w.split)
                for cell in design.cells
                if (w.system, w.train) in plan.systems.trainings(cell.system, cell.train)
            }
        )

    def dataset(self, w: Wildcards) -> dict[str, Any]:
        """All that a detector trains on."""
        with stopping_on_bad_input():
            self._plan.systems.require_storable(self._training(w)[0], "be deployed")
        return {
            "features": self.training_features(w),
            "audio": self.layout.clean_audio.format(corpus=w.corpus),
            "recordings": self.layout.recordings.format(corpus=w.corpus),
            "noises": self.noises(self._plan.systems.training_noises(*self._training(w))),
        }

    def tested_corpus(self, w: Wildcards) -> str:
        return str(self._plan.splits[w.split].test_corpus or w.corpus)

    def split_manifests(self, w: Wildcards) -> dict[str, str]:
        corpora = {"manifest": w.corpus, "tested": self.tested_corpus(w)}
        return {name: self.layout.manifest.format(corpus=one) for name, one in corpora.items()}

    def fold_models(self, task: str) -> Callable[[Wildcards], list[str]]:
        return lambda w: self._model_folders(task, w.corpus, w.split, w.system, w.train)

    def fused_scores(self, w: Wildcards) -> list[str]:
        scores, parts = self.layout.outputs("scores"), self._plan.systems.parts(w.system, w.train)
        return [scores.format(**{**w, "system": one, "train": train}) for one, train in parts]

    def spreads(self, w: Wildcards) -> list[list[str]]:
        """For each part of a fusion that standardises, the files of its scores' spread."""
        systems = self._plan.systems
        if not systems[w.system].spec["standardise"]:
            return []
        return [
            [f"{part}.csv" for part in self._parts("spreads", w.corpus, w.split, *training)]
            for training in systems.trainings(w.system, w.train)
        ]

    def fold_scores(self, w: Wildcards) -> list[str]:
        return self._parts("fold_scores", w.corpus, w.split, w.system, w.train)

    def in_memory_settings(self, script: str, w: Wildcards, **settings: Any) -> Settings:
        """For a job that trains any system, a user's too, and stores no model of it."""
        recipe, part = self.recipe(w), (int(w.part), int(w.parts))
        settings |= self._users_code(recipe, "method")
        return self.classifier_settings(script, w, spec=recipe.spec, part=part, **settings)

    def classifier_settings(self, script: str, w: Wildcards, **settings: Any) -> Settings:
        """For a job that runs a system on features."""
        return self._system_settings(script, w, [], **settings)

    def model_settings(self, script: str, w: Wildcards, **settings: Any) -> Settings:
        """For a job that runs a whole model on audio."""
        recipe = self.recipe(w)
        front_end = KINDS[recipe.features.partition("-")[0]].module
        modules = [front_end, FINDERS.module(recipe.finder["finder"])]
        return self._system_settings(script, w, modules, **settings)

    def recipe(self, w: Wildcards) -> Recipe:
        return self._plan.systems[self._training(w)[0]]

    def _training(self, w: Wildcards) -> tuple[str, str]:
        """The system and its training condition. To deploy, they are named `system[@condition]`."""
        system, _, train = w.system.partition("@")
        with stopping_on_bad_input():
            own = self._plan.systems[system].train
            if train not in ("", AUGMENTED):
                train = Condition.parse(train).name
        return system, w.get("train") or train or own or CLEAN

    def _system_settings(
        self, script: str, w: Wildcards, modules: list[str], **settings: Any
    ) -> Settings:
        """Methods, front ends and finders load by name, so a scan of imports would miss them."""
        recipe, packing = self.recipe(w), None
        modules = [*modules, *map(METHODS.module, recipe.methods)]
        kind = KINDS.get(recipe.features.partition("-")[0])  # None for vectors
        if kind and kind.stored_as != "features":
            modules, packing = [*modules, kind.module], self._extraction(recipe.features)
        if split := w.get("split"):
            settings["split"] = asdict(self._plan.splits[split])
        return self.settings(script, modules, seed=self._study.seed, packing=packing, **settings)

    def _model_folders(
        self, task: str, corpus: str, split: str, system: str, train: str
    ) -> list[str]:
        """Clip scores are fused afterwards, but a detector is one model, and slow to train."""
        folder = TASKS[task].models
        if TASKS[task].runs_detectors:
            return self._parts(folder, corpus, split, system, train, costly=True)
        trainings = dict.fromkeys(self._plan.systems.trainings(system, train))
        return [part for one in trainings for part in self._parts(folder, corpus, split, *one)]

    def _parts(
        self, folder: str, corpus: str, split: str, system: str, train: str, costly: bool = False
    ) -> list[str]:
        """What each of the jobs that share a training's folds keeps in `folder`."""
        parts = self._plan.parts(corpus, self._plan.splits[split], costly)
        names = {"corpus": corpus, "split": split, "system": system, "train": train}
        pattern = self.layout.models(folder)
        return [pattern.format(**names, part=part, parts=parts) for part in range(1, parts + 1)]
