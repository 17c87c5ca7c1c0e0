"""Functions for report.smk."""

from earmark.runner.build_commands import build_commands, program
from earmark.study.glossary import spell_out

TESTED_CORPORA = list(dict.fromkeys(map(plan.tested_corpus, plan.designs)))
USED_CORPORA = list(dict.fromkeys(TESTED_CORPORA + [one.corpus for one in study.experiments.values()]))


def tests_on(corpus):
    names = sorted(name for name in plan.designs if plan.tested_corpus(name) == corpus)
    return list(dict.fromkeys(test for name in names for test in plan.designs[name].tests()))


def used_sources():
    """Every noise and room that an experiment uses."""
    cells = {cell for design in plan.designs.values() for cell in design.cells}
    trains = {train for cell in cells for _, train in plan.systems.trainings(*cell[:2])}
    mixed = {name for cell in cells for name in plan.systems.training_noises(*cell[:2])}
    tested = condition_files({cell.test for cell in cells}, "test")
    return sorted({*tested, *condition_files(trains - {AUGMENTED}, "train"), *noise_files(mixed)})


def achieved_records():
    """What each rendered test condition achieved. Detectors' audio is mixed on the fly."""
    return sorted(
        {
            layout.achieved.format(corpus=plan.tested_corpus(name), version=version_in(test, "test"))
            for name, design in plan.designs.items()
            for test in design.tests()
            if test != CLEAN and not design.runs_detectors
        }
    )


def experiment_files(name):
    tables = layout.result_tables().items()
    return {
        "view": plan.view(name),
        "result_tables": {table: file.format(experiment=name) for table, file in tables},
        "figures": layout.of_experiment("figures").format(experiment=name),
        "trained_on": study.experiments[name].corpus,
    }


def glossary():
    designs = plan.designs.values()
    detecting = {cell.system for one in designs if one.runs_detectors for cell in one.cells}
    return {
        name: spell_out(name, study, plan.systems, detects=name in detecting)
        for name in {cell.system for one in designs for cell in one.cells}
    }
