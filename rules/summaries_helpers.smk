"""Functions for summaries.smk."""


def tested_manifest(w):
    return layout.manifest.format(corpus=plan.tested_corpus(w.experiment))


def cell_outputs(w):
    """One file a cell, in the design's order."""
    experiment, design = study.experiments[w.experiment], plan.designs[w.experiment]
    pattern = layout.detections if design.runs_detectors else layout.scores
    names = {"corpus": experiment.corpus, "split": experiment.split.name}
    scenes = plan.scenes_of(w.experiment)
    return [pattern.format(**names, **cell._asdict(), scenes=scenes) for cell in design.cells]


def models_by_row(name):
    """A row is left out if its classifiers are not stored, or are not what detects."""
    experiment, design, rows = study.experiments[name], plan.designs[name], []
    for row in dict.fromkeys(cell[:2] for cell in design.cells):
        unstored = any(plan.systems[one].unstorable for one, _ in plan.systems.trainings(*row))
        if not (unstored or (design.runs_detectors and finder_of(row[0]).has_own_scores)):
            at = (experiment.corpus, experiment.split.name, *row)
            # Clip scores are fused afterwards, but a detector is one model.
            folders = parts_in("detectors", *at) if design.runs_detectors else classifier_folders(*at)
            rows.append((*row, folders))
    return rows


def method_figures(system):
    """The module that draws what a system has learned, if there is one."""
    recipe = plan.systems[system]
    return None if recipe.unstorable else METHODS[recipe.methods[0]].figures


def illustrated_models(experiment):
    """Each system and training whose method draws what it learned; its method; its models."""
    return [
        (system, train, plan.systems[system].methods[0], folders[0])
        for system, train, folders in models_by_row(experiment)
        if method_figures(system)
    ]


def test_audio_places(experiment):
    noises = {test: Condition.parse(test).noise for test in plan.designs[experiment].tests()}
    return {
        "files": plan.inventory.corpus_files(plan.tested_corpus(experiment)),
        "noises": {test: noise_places(filter(None, [name])) for test, name in noises.items()},
    }


def test_audio(name):
    """All that it takes to make an experiment's test audio again."""
    experiment, design, tested = study.experiments[name], plan.designs[name], plan.tested_corpus(name)
    return {
        "trained": layout.manifest.format(corpus=experiment.corpus),
        "tested": layout.manifest.format(corpus=tested),
        "audio": layout.signals.format(corpus=tested),
        "recordings": layout.recordings.format(corpus=tested),
        "conditions": {
            test: condition_sources(test, "test")
            | {"whole": design.runs_detectors and is_held_out(test)}
            for test in design.tests()
        },
        "split": asdict(experiment.split),
        "target": design.target,
        "others_per_hour": plan.others_per_hour(name),
        "seed": study.seed,
    }


def test_audio_files(w):
    needs = test_audio(w.experiment)
    sources = condition_files(needs["conditions"], "test")
    return [needs["trained"], needs["audio"], needs["recordings"], *sources]
