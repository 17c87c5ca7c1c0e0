"""For the report. Each class adds one stage to those before it, so this has them all."""

from earmark.runner.building import build_commands
from earmark.runner.lookups.directives import Settings, Wildcards
from earmark.runner.lookups.experiments import ExperimentLookups
from earmark.scenes.names import AUGMENTED, CLEAN
from earmark.study.glossary import spell_out
from earmark.study.layout import version_in


class Lookups(ExperimentLookups):
    def report_settings(self) -> Settings:
        plan = self._plan
        experiments = {
            name: {
                "view": plan.view(name),
                "result_tables": self.result_tables(name),
                "figures": self.layout.of_experiment("figures").format(experiment=name),
                "trained_on": self._study.experiments[name].corpus,
            }
            for name in plan.designs
        }
        uses = {
            (cell.system, one.runs_detectors) for one in plan.designs.values() for cell in one.cells
        }
        glossary = {
            name: spell_out(name, self._study, plan.systems, detects=(name, True) in uses)
            for name, _ in uses
        }
        return self.settings(
            "write_report",
            [module for name in plan.designs for module in self.figure_modules(name)],
            experiments=experiments,
            order=list(experiments),  # the keys of settings are sorted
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
        """What each rendered test condition achieved. Detectors' audio is mixed on the fly."""
        plan = self._plan
        return sorted(
            {
                self.layout.achieved.format(
                    corpus=plan.tested_corpus(name), version=version_in(test, "test")
                )
                for name, design in plan.designs.items()
                for test in design.tests()
                if test != CLEAN and not design.runs_detectors
            }
        )

    def used_sources(self) -> list[str]:
        """Every noise and room that an experiment uses."""
        cells = {cell for design in self._plan.designs.values() for cell in design.cells}
        sides = {(cell.test, "test") for cell in cells}
        trains = {one[1] for cell in cells for one in self._plan.systems.trainings(*cell[:2])}
        sides |= {(train, "train") for train in trains - {AUGMENTED}}
        mixed = {name for cell in cells for name in self._plan.systems.training_noises(*cell[:2])}
        return sorted({*self._source_files(sides), *self.noises(mixed)})
