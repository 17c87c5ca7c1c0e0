"""For the jobs that make an experiment's metrics, tables and figures."""

from dataclasses import asdict

from earmark.evaluation.design import Cell
from earmark.evaluation.tasks.base import TASKS
from earmark.methods.registry import METHODS
from earmark.runner.lookups.directives import Settings, Wildcards
from earmark.runner.lookups.models import ModelLookups
from earmark.study.config import Detection


class ExperimentLookups(ModelLookups):
    def results(self, experiment: str) -> list[str]:
        names = ("metrics.csv", "table.md", "figures")
        return [self.layout.of_experiment(name).format(experiment=experiment) for name in names]

    def result_tables(self, experiment: str) -> dict[str, str]:
        patterns = self.layout.result_tables()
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

    def test_audio(self, experiment: str) -> Settings:
        """All that it takes to make an experiment's test audio again."""
        settings, design = self._study.experiments[experiment], self._plan.designs[experiment]
        tested = self._plan.tested_corpus(experiment)
        return {
            "trained": self.layout.manifest.format(corpus=settings.corpus),
            "tested": self.layout.manifest.format(corpus=tested),
            "audio": self.layout.clean_audio.format(corpus=tested),
            "recordings": self.layout.recordings.format(corpus=tested),
            "conditions": {
                test: self.condition_sources(test, "test")
                | {"whole": design.runs_detectors and self.is_held_out(test)}
                for test in design.tests()
            },
            "split": asdict(settings.split),
            "target": design.target,
            "others_per_hour": self._others_per_hour(experiment),
            "seed": self._study.seed,
        }

    def test_audio_files(self, w: Wildcards) -> list[str]:
        test_audio = self.test_audio(w.experiment)
        sources = self._source_files((test, "test") for test in test_audio["conditions"])
        return [*(test_audio[name] for name in ("trained", "audio", "recordings")), *sources]

    def task_modules(self, experiment: str) -> list[str]:
        return [TASKS.module(self._plan.designs[experiment].task)]

    def figure_modules(self, experiment: str) -> list[str]:
        design = self._plan.designs[experiment]
        methods = {self._method_figures(cell.system) for cell in design.cells}
        presentation = TASKS[design.task].presentation
        return [*self.task_modules(experiment), presentation, *filter(None, methods)]

    def _cell_models(self, experiment: str, system: str, train: str) -> list[str]:
        settings, task = self._study.experiments[experiment], self._plan.designs[experiment].task
        return self._model_folders(task, settings.corpus, settings.split.name, system, train)

    def _others_per_hour(self, experiment: str) -> int:
        return round((self._study.experiments[experiment].detection or Detection()).others_per_hour)

    def _method_figures(self, system: str) -> str | None:
        recipe = self._plan.systems[system]
        return None if recipe.unstorable else METHODS[recipe.methods[0]].figures
