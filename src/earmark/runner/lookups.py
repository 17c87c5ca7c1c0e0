"""What the rules look up: each job's inputs and settings, from the plan and the layout."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from earmark.detection.registry import FINDERS
from earmark.errors import EarmarkError
from earmark.evaluation.design import Cell
from earmark.evaluation.tasks.base import TASKS
from earmark.features.settings import KINDS, FrontEnd
from earmark.methods.registry import METHODS
from earmark.runner.building import build_commands
from earmark.runner.digests import code_digest
from earmark.scenes.names import AUGMENTED, CLEAN, Condition
from earmark.study.catalogue import Recipe
from earmark.study.config import Detection
from earmark.study.experiments import require_sources
from earmark.study.glossary import spell_out
from earmark.study.layout import Layout, version_in
from earmark.study.plan import Plan
from earmark.usercode import is_reference

Wildcards = Any
Settings = dict[str, Any]


@contextmanager
def stopping_on_bad_input() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")


def one_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"


def scaled(base: float, per_input_mb: float = 0.0) -> Callable[..., int]:
    """A resource that grows with a job's input, and with each retry."""
    return lambda wildcards, input, attempt: round(
        attempt * (base + (per_input_mb and per_input_mb * input.size_mb))
    )


class Lookups:
    def __init__(self, plan: Plan, scripts: Path) -> None:
        self._plan, self._study, self._scripts = plan, plan.study, scripts
        self.layout = Layout(plan.study.name)
        self._manifest_settings: dict[str, Settings] = {}

    def settings(self, script: str, modules: Iterable[str] = (), **settings: Any) -> Settings:
        """All that a job depends on besides its inputs, as sorted plain data that compares."""
        code = code_digest(self._scripts / f"{script}.py", *modules)
        return dict(json.loads(json.dumps({"code": code, **settings}, sort_keys=True)))

    def systems_that_are(self, kind: str) -> str:
        used = {cell.system for design in self._plan.designs.values() for cell in design.cells}
        for _ in ("parts", "their bases"):
            used |= {leaf for name in used for leaf in self._plan.systems[name].trained}
        return one_of(name for name in used if self._plan.systems[name].kind == kind)

    def scaled_by_clips(self, base: float, per_clip: float) -> Callable[..., int]:
        entries = self._plan.inventory.entries
        return lambda wildcards, attempt: round(
            attempt * (base + per_clip * len(entries[wildcards.corpus]))
        )

    # Sources and conditions

    def fetched(self, section: str, name: str) -> list[str]:
        needed = self._plan.inventory.downloads(section, name)
        return [self.layout.fetched.format(section=section, source=name)] if needed else []

    def recording_settings(self, section: str, name: str) -> Settings:
        inventory = self._plan.inventory
        files = [str(file) for file in inventory.files[section, name]]
        return {"files": files, "data": inventory.fingerprint(section, name)}

    def manifest_settings(self, w: Wildcards) -> Settings:
        if w.corpus not in self._manifest_settings:  # it looks at every file of the corpus
            own = self._plan.inventory.manifest_settings(w.corpus)
            self._manifest_settings[w.corpus] = self.settings(
                "build_manifest", seed=self._study.seed, **own
            )
        return self._manifest_settings[w.corpus]

    def synthetic_folder(self, w: Wildcards) -> list[str]:
        generated = self._study.corpora[w.corpus].generate
        return [self.layout.synthetic.format(corpus=w.corpus)] if generated else []

    def condition_sources(self, name: str, side: str) -> dict[str, list[str]]:
        with stopping_on_bad_input():
            condition = Condition.parse(name)
            require_sources(condition, self._study)
        room = self.layout.room.format(room=condition.room, side=side)
        return {
            "noise": self.noises([condition.noise] if condition.noise else []),
            "room": [room] if condition.room else [],
        }

    def noises(self, names: Iterable[str]) -> list[str]:
        return [self.layout.noise.format(noise=name) for name in names]

    def audio(self, corpus: str, version: str) -> str:
        return self.layout.audio(version).format(corpus=corpus)

    # Features and models

    def weights(self, w: Wildcards) -> list[str]:
        return [self.layout.weights] if KINDS[w.front_end.partition("-")[0]].needs_weights else []

    def feature_settings(self, w: Wildcards) -> Settings:
        kind, front_end = w.front_end.partition("-")[0], self._study.front_end
        if kind != w.front_end:
            front_end = FrontEnd(**self._plan.systems.with_features(w.front_end).spec["front_end"])
        settings = front_end.read_by(kind)
        return self.settings(
            "extract_features", [KINDS[kind].module], kind=kind, front_end=settings
        )

    def vector_settings(self, w: Wildcards) -> Settings:
        recipe = self._plan.systems.with_features(w.front_end)
        features, modules, front_end = recipe.spec["features"], [], {}
        if not is_reference(features):
            modules = [KINDS[features].module]
            front_end = FrontEnd(**recipe.spec["front_end"]).read_by(features)
        return self.settings(
            "extract_vectors",
            modules,
            features=features,
            front_end=front_end,
            seed=self._study.seed,
            **self._users_code(recipe, "features"),
        )

    def training_features(self, w: Wildcards) -> list[str]:
        system, train = self._training(w)
        return self._features(w.corpus, system, self._plan.versions(system, train))

    def test_features(self, w: Wildcards) -> str:
        return self.features_in(w, [w.test])[0]

    def features_in(self, w: Wildcards, tests: Iterable[str]) -> list[str]:
        versions = (version_in(test, "test") for test in tests)
        return self._features(self.tested_corpus(w), w.system, versions)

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

    def material(self, w: Wildcards) -> dict[str, Any]:
        """All that a detector trains on."""
        with stopping_on_bad_input():
            self._plan.systems.require_storable(self._training(w)[0], "be deployed")
        return {
            "features": self.training_features(w),
            "audio": self.layout.clean_audio.format(corpus=w.corpus),
            "recordings": self.layout.recordings.format(corpus=w.corpus),
            "noises": self.noises(self._plan.training_noises(*self._training(w))),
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

    def is_held_out(self, test: str) -> bool:
        noise = Condition.parse(test).noise
        return bool(noise and self._study.noises[noise].held_out)

    # Experiments

    def results(self, experiment: str) -> list[str]:
        names = ("metrics.csv", "table.md", "figures")
        return [self.layout.of_experiment(name).format(experiment=experiment) for name in names]

    def sheets(self, experiment: str) -> dict[str, str]:
        patterns = self.layout.sheets()
        return {name: pattern.format(experiment=experiment) for name, pattern in patterns.items()}

    def tested_manifest(self, w: Wildcards) -> str:
        return self.layout.manifest.format(corpus=self._plan.tested_corpus(w.experiment))

    def outputs(self, w: Wildcards) -> list[str]:
        """One file a cell, in the design's order."""
        return [self.output(w.experiment, cell) for cell in self._plan.designs[w.experiment].cells]

    def output(self, experiment: str, cell: Cell) -> str:
        settings, design = self._study.experiments[experiment], self._plan.designs[experiment]
        variant = f".{self._others_per_hour(experiment)}per_hour" if design.in_scenes else ""
        pattern = self.layout.outputs(TASKS[design.task].outputs, variant)
        return pattern.format(corpus=settings.corpus, split=settings.split.name, **cell._asdict())

    def models_by_row(self, experiment: str) -> list[tuple[str, str, list[str]]]:
        """A row is left out if any of its models is not stored, since its cost is unknown."""
        systems = self._plan.systems
        return [
            (*row, self._cell_models(experiment, *row))
            for row in dict.fromkeys(cell[:2] for cell in self._plan.designs[experiment].cells)
            if not any(systems[one].unstorable for one, _ in systems.trainings(*row))
        ]

    def experiment_models(self, w: Wildcards) -> list[str]:
        return [folder for *_, folders in self.models_by_row(w.experiment) for folder in folders]

    def outputs_within_results(self, w: Wildcards) -> list[str]:
        return [file.removeprefix(f"{self.layout.root}/") for file in self.outputs(w)]

    def illustrated_models(self, experiment: str) -> list[tuple[str, str, str, str]]:
        """Each system and training whose method draws what it learned; its method; its models."""
        return [
            (system, train, self._plan.systems[system].methods[0], folders[0])
            for system, train, folders in self.models_by_row(experiment)
            if self._method_figures(system)
        ]

    def replay(self, experiment: str) -> Settings:
        """All that it takes to make an experiment's test audio again."""
        settings, design = self._study.experiments[experiment], self._plan.designs[experiment]
        tested = self._plan.tested_corpus(experiment)
        return {
            "trained": self.layout.manifest.format(corpus=settings.corpus),
            "tested": self.layout.manifest.format(corpus=tested),
            "audio": self.audio(tested, CLEAN),
            "recordings": self.layout.recordings.format(corpus=tested),
            "conditions": {
                test: self.condition_sources(test, "test")
                | {"whole": design.task == "events" and self.is_held_out(test)}
                for test in design.tests()
            },
            "split": asdict(settings.split),
            "target": design.target,
            "others_per_hour": self._others_per_hour(experiment),
            "seed": self._study.seed,
        }

    def replayed_files(self, w: Wildcards) -> list[str]:
        replay = self.replay(w.experiment)
        sources = self._source_files((test, "test") for test in replay["conditions"])
        return [*(replay[name] for name in ("trained", "audio", "recordings")), *sources]

    def task_modules(self, experiment: str) -> list[str]:
        return [TASKS.module(self._plan.designs[experiment].task)]

    def figure_modules(self, experiment: str) -> list[str]:
        design = self._plan.designs[experiment]
        methods = {self._method_figures(cell.system) for cell in design.cells}
        presentation = TASKS[design.task].presentation
        return [*self.task_modules(experiment), presentation, *filter(None, methods)]

    # The report

    def report_settings(self) -> Settings:
        """Keyed by name, so that reordering the config changes nothing."""
        plan = self._plan
        experiments = {
            name: {
                "view": plan.view(name),
                "sheets": self.sheets(name),
                "figures": self.layout.of_experiment("figures").format(experiment=name),
                "trained_on": self._study.experiments[name].corpus,
            }
            for name in plan.designs
        }
        tasks = {(cell.system, one.task) for one in plan.designs.values() for cell in one.cells}
        glossary = {
            name: spell_out(name, self._study, plan.systems, (name, "events") in tasks)
            for name, _ in tasks
        }
        return self.settings(
            "write_report",
            [module for name in plan.designs for module in self.figure_modules(name)],
            experiments=experiments,
            builds={name: build_commands(plan, self.layout, name) for name in plan.leading()},
            glossary=glossary,
        )

    def tests_on(self, corpus: str) -> list[str]:
        plan = self._plan
        names = sorted(name for name in plan.designs if plan.tested_corpus(name) == corpus)
        designs = (plan.designs[name] for name in names)
        return list(dict.fromkeys(test for design in designs for test in design.tests()))

    def example_sources(self, w: Wildcards) -> list[str]:
        return self._source_files((name, "test") for name in self.tests_on(w.corpus))

    def tested_corpora(self) -> list[str]:
        return list(dict.fromkeys(map(self._plan.tested_corpus, self._plan.designs)))

    def used_corpora(self) -> list[str]:
        trained = (one.corpus for one in self._study.experiments.values())
        return list(dict.fromkeys([*self.tested_corpora(), *trained]))

    def achieved_records(self) -> list[str]:
        """What each rendered test condition achieved. Detectors' audio is mixed as it is heard."""
        plan = self._plan
        return sorted(
            {
                self.layout.achieved(version_in(test, "test")).format(
                    corpus=plan.tested_corpus(name)
                )
                for name, design in plan.designs.items()
                for test in design.tests()
                if test != CLEAN and design.task == "clips"
            }
        )

    def heard_sources(self) -> list[str]:
        """Every noise and room that an experiment uses."""
        cells = {cell for design in self._plan.designs.values() for cell in design.cells}
        sides = {(cell.test, "test") for cell in cells}
        trains = {one[1] for cell in cells for one in self._plan.systems.trainings(*cell[:2])}
        sides |= {(train, "train") for train in trains - {AUGMENTED}}
        mixed = {name for cell in cells for name in self._plan.training_noises(*cell[:2])}
        return sorted({*self._source_files(sides), *self.noises(mixed)})

    def _source_files(self, sides: Iterable[tuple[str, str]]) -> list[str]:
        sources = (self.condition_sources(*side) for side in sides)
        return sorted({file for source in sources for files in source.values() for file in files})

    def _training(self, w: Wildcards) -> tuple[str, str]:
        """The system and its training condition. To deploy, they are named `system[@condition]`."""
        system, _, train = w.system.partition("@")
        with stopping_on_bad_input():
            own = self._plan.systems[system].train
            if train not in ("", AUGMENTED):
                train = Condition.parse(train).name
        return system, w.get("train") or train or own or CLEAN

    def _features(self, corpus: str, system: str, versions: Iterable[str]) -> list[str]:
        recipe = self._plan.systems[system]
        names = {"corpus": corpus, "front_end": recipe.features}
        return [self.layout.features.format(**names, version=version) for version in versions]

    def _system_settings(
        self, script: str, w: Wildcards, modules: list[str], **settings: Any
    ) -> Settings:
        """Methods, front ends and finders load by name, so a scan of imports would miss them."""
        modules = sorted({*modules, *map(METHODS.module, self.recipe(w).methods)})
        if split := w.get("split"):
            settings["split"] = asdict(self._plan.splits[split])
        return self.settings(script, modules, seed=self._study.seed, **settings)

    def _model_folders(
        self, task: str, corpus: str, split: str, system: str, train: str
    ) -> list[str]:
        """Clip scores are fused afterwards, but a detector is one model, and slow to train."""
        folder = TASKS[task].models
        if task == "events":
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

    def _users_code(self, recipe: Recipe, key: str) -> Settings:
        digest = recipe.code.get(key)
        return {"users_code": digest, "folders": self._plan.systems.folders if digest else []}

    def _cell_models(self, experiment: str, system: str, train: str) -> list[str]:
        settings, task = self._study.experiments[experiment], self._plan.designs[experiment].task
        return self._model_folders(task, settings.corpus, settings.split.name, system, train)

    def _others_per_hour(self, experiment: str) -> int:
        return round((self._study.experiments[experiment].detection or Detection()).others_per_hour)

    def _method_figures(self, system: str) -> str | None:
        recipe = self._plan.systems[system]
        return None if recipe.unstorable else METHODS[recipe.methods[0]].figures
