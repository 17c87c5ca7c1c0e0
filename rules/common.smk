"""The study's plan, the layout of its results, and what the rules look up in them."""

import json
import re
import sys
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path

from earmark.scenes.names import AUGMENTED, CLEAN, Condition
from earmark.errors import EarmarkError
from earmark.features.settings import KINDS
from earmark.study.experiments import noises_in, require_sources
from earmark.study.fingerprints import code_digest
from earmark.study.location import default_config
from earmark.runner.lock import started_by_earmark
from earmark.study.plan import Plan, take
from earmark.runner.provenance import package_versions
from earmark.methods.registry import METHODS


@contextmanager
def stopping_on_bad_input():
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")


# earmark reads the config itself: Snakemake's `configfile:` would merge the demo into a user's study.
with stopping_on_bad_input():
    plan = Plan(
        [Path(file) for file in workflow.config_settings.configfiles] or [default_config(Path())],
        workflow.config_settings.config,
    )
study = plan.study

ENVIRONMENT = "../envs/earmark.yaml"
RESULTS = f"results/{study.name}"
WORK = f"{RESULTS}/work"
LOGS = f"{RESULTS}/logs"
FOLDS = "{corpus}/{split}/{system}/{train}"

FETCHED = f"{WORK}/fetched/{{section}}/{{source}}"
SYNTHETIC = f"{WORK}/synthetic/{{corpus}}"
MANIFEST = f"{WORK}/corpora/{{corpus}}/manifest.csv"
CLEAN_AUDIO = f"{WORK}/corpora/{{corpus}}/audio.npy"
NOISE = f"{WORK}/noises/{{noise}}.npy"
ROOM = f"{WORK}/rooms/{{room}}.{{side}}.npz"
AUDIO = f"{WORK}/audio/{{corpus}}/{{take}}.npy"
ACHIEVED = f"{WORK}/achieved/{{corpus}}/{{take}}.csv"
FEATURES = f"{WORK}/features/{{corpus}}/{{kind}}/{{take}}.npy"
MODELS = f"{WORK}/models/{FOLDS}/{{part}}of{{parts}}"
CALIBRATED = f"{WORK}/calibrated/{FOLDS}/{{part}}of{{parts}}"
SCORES = f"{WORK}/scores/{FOLDS}/{{test}}.csv"
TRIALS = f"{WORK}/trials/{FOLDS}/{{test}}.{{rate}}.csv"
EXAMPLE = f"{WORK}/examples/{{corpus}}.json"
EXPERIMENT = f"{RESULTS}/{{experiment}}"

# Snakemake remembers each job's settings in .snakemake, and trusts any file that it has no record
# of. This stamp is as old as that memory, so results that predate it are made again.
MEMORY = Path(f".snakemake/earmark/{study.name}")
if not MEMORY.exists():
    MEMORY.parent.mkdir(parents=True, exist_ok=True)
    MEMORY.touch()


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def systems_that_are(kind):
    used = {cell.system for design in plan.designs.values() for cell in design.cells}
    used |= {leaf for name in used for leaf in plan.systems[name].trained}
    return one_of(name for name in used if plan.systems[name].kind == kind)


def experiments_with(detection):
    return one_of(name for name, one in study.experiments.items() if bool(one.detection) == detection)


wildcard_constraints:
    corpus=one_of(study.corpora),
    experiment=one_of(study.experiments),
    kind=one_of(KINDS),
    noise=one_of(study.noises),
    split=one_of(plan.splits),
    side="train|test",
    part=r"\d+",
    parts=r"\d+",
    rate=r"\d+per_hour",
    **dict.fromkeys(["condition", "room", "source", "system", "take", "test", "train"], "[^/]+"),


def job_settings(script, modules=(), **settings):
    """All that a job depends on besides its inputs, as plain sorted data that Snakemake can compare."""
    code = code_digest(Path(workflow.basedir, "workflow_scripts", f"{script}.py"), *modules)
    return json.loads(json.dumps({"code": code, **settings}, sort_keys=True))


def modules_of(spec):
    """Methods and front ends are loaded by name, so a scan of imports would miss them."""
    methods = {spec["method"], *(part["method"] for part in spec.get("parts", []))}
    return sorted(METHODS[method].partition(":")[0] for method in methods)


def scaled(base, per_input_mb=0.0):
    """A resource that grows with a job's input, and with each retry."""
    return lambda wildcards, input, attempt: round(
        attempt * (base + (per_input_mb and per_input_mb * input.size_mb))
    )


def scaled_by_clips(base, per_clip):
    return lambda wildcards, attempt: round(
        attempt * (base + per_clip * len(plan.inventory.entries[wildcards.corpus]))
    )


# Sources


def fetched(section, name):
    needed = plan.inventory.downloads(section, name)
    return [FETCHED.format(section=section, source=name)] if needed else []


def recording_settings(section, name):
    files = [str(file) for file in plan.inventory.files[section, name]]
    return {"files": files, "data": plan.inventory.fingerprint(section, name)}


@cache
def manifest_settings(corpus):
    return job_settings("build_manifest", seed=study.seed, **plan.inventory.manifest_settings(corpus))


def synthetic_folder(corpus):
    return [SYNTHETIC.format(corpus=corpus)] if study.corpora[corpus].generate else []


def measured_room(wildcards):
    return Condition.parse(wildcards.room).measured_room


# Conditions


def condition_sources(name, side):
    with stopping_on_bad_input():
        condition = Condition.parse(name)
        require_sources(condition, study)
    return {
        "noise": [NOISE.format(noise=condition.noise)] if condition.noise else [],
        "room": [ROOM.format(room=condition.room, side=side)] if condition.room else [],
    }


def audio_of(corpus, take):
    return (CLEAN_AUDIO if take == CLEAN else AUDIO).format(corpus=corpus, take=take)


def augmentation_noises(wildcards):
    return expand(NOISE, noise=noises_in(AUGMENTED, study))


# Models and scores


def features_of(corpus, system, takes):
    return expand(FEATURES, corpus=corpus, kind=plan.systems[system].features, take=takes)


def training_features(wildcards):
    return features_of(wildcards.corpus, wildcards.system, plan.takes(wildcards.train))


def deployed(wildcards):
    """The recipe and training condition of `system` or `system@condition`."""
    system, _, train = wildcards.system.partition("@")
    with stopping_on_bad_input():
        recipe = plan.systems[system]
        return recipe, (train if train in ("", AUGMENTED) else Condition.parse(train).name) or recipe.train or CLEAN


def deployed_features(wildcards):
    recipe, train = deployed(wildcards)
    return expand(FEATURES, corpus=wildcards.corpus, kind=recipe.features, take=plan.takes(train))


def tested_corpus(wildcards):
    return plan.splits[wildcards.split].test_corpus or wildcards.corpus


def split_manifests(wildcards):
    tested = MANIFEST.format(corpus=tested_corpus(wildcards))
    return {"manifest": MANIFEST.format(corpus=wildcards.corpus), "tested": tested}


def test_features(wildcards):
    return features_of(tested_corpus(wildcards), wildcards.system, take(wildcards.test, "test"))[0]


def model_folders(corpus, split, system, train, layout=MODELS):
    parts = plan.parts(corpus, plan.splits[split])
    systems = [system] if layout == CALIBRATED else list(plan.systems[system].trained)
    names = {"corpus": corpus, "split": split, "train": train, "parts": parts}
    return expand(layout, system=systems, part=range(1, parts + 1), **names)


def fold_models(wildcards, layout=MODELS):
    return model_folders(wildcards.corpus, wildcards.split, wildcards.system, wildcards.train, layout)


def fused_scores(wildcards):
    leaves = plan.systems[wildcards.system].trained
    return [SCORES.format(**{**wildcards, "system": leaf}) for leaf in leaves]


def split_settings(script, wildcards, modules=(), **settings):
    modules = [*modules, *modules_of(plan.systems[wildcards.system].spec)]
    split = asdict(plan.splits[wildcards.split])
    return job_settings(script, modules, split=split, seed=study.seed, **settings)


def front_end_module(wildcards):
    return [KINDS[plan.systems[wildcards.system].features]]


# Summaries


def experiment_file(name):
    return f"{EXPERIMENT}/{name}"


def target_name(experiment):
    if workflow.is_rule(experiment):
        sys.exit(f"earmark: experiments.{experiment}: a rule has this name. Choose another.")
    return experiment


def experiment_results(experiment):
    names = ["metrics.csv", "table.md", "figures"]
    return [experiment_file(name).format(experiment=experiment) for name in names]


def experiment_manifest(wildcards):
    return MANIFEST.format(corpus=plan.tested_corpus(wildcards.experiment))


def experiment_scores(wildcards):
    """One file a cell, in the design's order."""
    settings = study.experiments[wildcards.experiment]
    names = {"corpus": settings.corpus, "split": settings.split.name}
    if settings.detection:
        names["rate"] = f"{round(settings.detection.others_per_hour)}per_hour"
    layout = TRIALS if settings.detection else SCORES
    return [layout.format(**names, **cell._asdict()) for cell in plan.designs[wildcards.experiment].cells]


def cell_models(experiment, system, train):
    settings = study.experiments[experiment]
    return model_folders(settings.corpus, settings.split.name, system, train)


def models_by_row(experiment):
    rows = dict.fromkeys((cell.system, cell.train) for cell in plan.designs[experiment].cells)
    return [(*row, cell_models(experiment, *row)) for row in rows]


def experiment_models(wildcards):
    return [folder for *_, folders in models_by_row(wildcards.experiment) for folder in folders]


def featured_structure(wildcards):
    """A model to draw and audio to filter, if the featured system is a tree or has filters."""
    cell, settings = plan.featured(wildcards.experiment), study.experiments[wildcards.experiment]
    if plan.systems[cell.system].spec["method"] != "asst" or settings.detection:
        return {"model": [], "audio": []}
    return {
        "model": cell_models(wildcards.experiment, cell.system, cell.train)[:1],
        "audio": [CLEAN_AUDIO.format(corpus=plan.tested_corpus(wildcards.experiment))],
    }


def tests_on(corpus):
    designs = (design for name, design in plan.designs.items() if plan.tested_corpus(name) == corpus)
    return list(dict.fromkeys(test for design in designs for test in design.tests()))


def example_sources(wildcards):
    sources = (condition_sources(name, "test") for name in tests_on(wildcards.corpus))
    return sorted({file for source in sources for files in source.values() for file in files})


def tested_corpora():
    return sorted({plan.tested_corpus(name) for name in plan.designs})


def used_corpora():
    return sorted({*tested_corpora(), *(one.corpus for one in study.experiments.values())})


def achieved_records():
    """What each test condition's audio achieved. Scenes are mixed on the fly, and have none."""
    return sorted(
        {
            ACHIEVED.format(corpus=plan.tested_corpus(name), take=take(test, "test"))
            for name, design in plan.designs.items()
            for test in design.tests()
            if test != CLEAN and not study.experiments[name].detection
        }
    )


def heard_sources():
    """Every noise and room that an experiment uses."""
    cells = [cell for design in plan.designs.values() for cell in design.cells]
    files = set(augmentation_noises(None)) if any(cell.train == AUGMENTED for cell in cells) else set()
    for name, side in {(cell.test, "test") for cell in cells} | {(cell.train, "train") for cell in cells}:
        if name != AUGMENTED:
            files.update(*condition_sources(name, side).values())
    return sorted(files)


def featured_scores(experiment):
    cell, settings = plan.featured(experiment), study.experiments[experiment]
    return SCORES.format(corpus=settings.corpus, split=settings.split.name, **cell._asdict())


def print_headlines():
    headlines = Path(RESULTS, "headlines.txt")
    asked_for_all = set(workflow.dag_settings.targets) <= {"all"}
    if asked_for_all and headlines.exists() and not started_by_earmark():
        print(headlines.read_text(encoding="utf-8"), end="")
