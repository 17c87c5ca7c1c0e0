"""Functions for models.smk, which scores.smk uses too."""

from earmark.detection.finder import FINDERS
from earmark.methods.system import METHODS


def systems_that_are(kind):
    used = {cell.system for design in plan.designs.values() for cell in design.cells}
    for _ in ("parts", "their bases"):
        used |= {leaf for name in used for leaf in plan.systems[name].trained}
    return one_of(name for name in used if plan.systems[name].kind == kind)


def training(w):
    """The system and its training condition. To deploy, they are named `system[@condition]`."""
    system, _, train = w.system.partition("@")
    with stopping_on_bad_input():
        own = plan.systems[system].train
        if train not in ("", AUGMENTED):
            train = Condition.parse(train).name
    return system, w.get("train") or train or own or CLEAN


def recipe_of(w):
    return plan.systems[training(w)[0]]


def finder_of(system):
    return FINDERS[plan.systems[system].finder["finder"]]


def tested_corpus(w):
    return plan.splits[w.split].test_corpus or w.corpus


def split_manifests(w):
    return {
        "manifest": layout.manifest.format(corpus=w.corpus),
        "tested": layout.manifest.format(corpus=tested_corpus(w)),
    }


def feature_files(w, corpus, versions):
    names = {"corpus": corpus, "front_end": recipe_of(w).features}
    return [layout.features.format(**names, version=version) for version in versions]


def training_features(w):
    clips = plan.least_training_clips(w.corpus, plan.splits.get(w.get("split")))
    return feature_files(w, w.corpus, plan.versions(*training(w), clips))


def detector_dataset(w):
    system, train = training(w)
    with stopping_on_bad_input():
        plan.systems.require_storable(system, "be deployed")
    return {
        "features": training_features(w),
        "audio": layout.signals.format(corpus=w.corpus),
        "recordings": layout.recordings.format(corpus=w.corpus),
        "noises": noise_files(plan.systems.training_noises(system, train)),
        "room": [] if train == AUGMENTED else condition_sources(train, "train")["room"],
    }


def fold_detector_dataset(w):
    """A network detects without the classifier, so a fold's is spared its augmented copies."""
    files = detector_dataset(w)
    if finder_of(w.system).has_own_scores:
        files["features"] = files["features"][:1]
    return files


def training_places(w):
    return audio_places(w.corpus, plan.systems.training_noises(*training(w)))


def parts_in(folder, corpus, split, system, train):
    """What each of the jobs that share a training's folds keeps in `folder`."""
    parts = plan.parts(corpus, plan.splits[split], costly=folder == "detectors")
    names = {"corpus": corpus, "split": split, "system": system, "train": train, "parts": parts}
    return [layout.models(folder).format(**names, part=part) for part in range(1, parts + 1)]


def classifier_folders(corpus, split, system, train):
    """Of each system that a fusion or an adapting system is built on, or else of its own."""
    trainings = dict.fromkeys(plan.systems.trainings(system, train))
    return [part for one in trainings for part in parts_in("models", corpus, split, *one)]


def classifier_settings(script, w, modules=(), **values):
    """For a job that runs a system on features."""
    recipe, packing = recipe_of(w), None
    modules = [*modules, *map(METHODS.module, recipe.methods)]
    if (kind := kind_of(recipe.features)) and kind.stored_as != "features":
        modules, packing = [*modules, kind.module], extraction(recipe.features)
    if split := w.get("split"):
        values["split"] = asdict(plan.splits[split])
    return settings(script, modules, seed=study.seed, packing=packing, **values)


def model_settings(script, w, **values):
    """For a job that runs a whole model on audio."""
    recipe = recipe_of(w)
    modules = [kind_of(recipe.features).module, FINDERS.module(recipe.finder["finder"])]
    return classifier_settings(script, w, modules, **values)


def detector_settings(script, w):
    """For a job that trains a whole model."""
    recipe = recipe_of(w)
    values = {"spec": recipe.spec, "finder": recipe.finder, "rate": recipe.rate}
    return model_settings(script, w, condition=training(w)[1], **values)


def in_memory_settings(script, w, **values):
    """For a job that trains any system, a user's too, and stores no model of it."""
    recipe, part = recipe_of(w), (int(w.part), int(w.parts))
    values |= users_code(recipe, "method")
    return classifier_settings(script, w, spec=recipe.spec, part=part, **values)
