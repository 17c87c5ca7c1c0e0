"""Functions for surveys.smk."""

from functools import cache
from types import SimpleNamespace

from earmark.corpus.verdicts import listed_verdicts
from earmark.detection.finder import FINDERS
from earmark.methods.system import METHODS
from earmark.study.digests import digest
from earmark.survey.batches import Batches, list_recordings
from earmark.survey.sites import sites_of

# What a model may load by name.
SEARCHING = [
    *map(FINDERS.module, FINDERS),
    *map(METHODS.module, METHODS),
    *(kind.module for kind in KINDS.values()),
]
planned_batches = {}


def batches_of(name):
    """A cluster's nodes take them as they were recorded, since recordings may arrive meanwhile."""
    if name not in planned_batches:
        survey, batches = study.surveys[name], Batches.load(Path(layout.batches.format(survey=name)))
        if workflow.is_main_process:
            with stopping_on_bad_input():
                recordings = list_recordings(Path(survey.recordings))
                sites_of(recordings, Path(survey.recordings), survey.sites)  # fails before the search
            file_of = lambda batch: Path(layout.candidates.format(survey=name, batch=batch))
            batches = batches.without_gone(file_of).of(recordings)
        planned_batches[name] = batches
    return planned_batches[name]


def record_batches():
    for name, batches in planned_batches.items():
        batches.save(Path(layout.batches.format(survey=name)))


def deployed_model(w):
    return plan.deploy_target(study.surveys[w.survey].model) or []


@cache
def model_identity(name):
    """What its candidates depend on, and its thresholds. A deployed model is an input instead."""
    from earmark.model.model import Model  # studies without surveys are spared this import

    if plan.deploy_target(file := study.surveys[name].model):
        return SimpleNamespace(search=None, thresholds=None)
    with stopping_on_bad_input():
        model = Model.load(file)
    return SimpleNamespace(search=model.candidates_digest(), thresholds=model.thresholds)


def survey_places(w):
    survey = study.surveys[w.survey]
    return {
        "folder": survey.recordings,
        "model_file": plan.deploy_target(survey.model) or survey.model,
        "verdicts": survey.verdicts,
        "batches": layout.batches.format(**w),
        "cards": layout.cards.format(**w),
    }


def summary_settings(name):
    survey, here = study.surveys[name], Path.cwd()
    folder = Path(survey.recordings)
    with stopping_on_bad_input():
        verdicts = survey.verdicts and digest(listed_verdicts(Path(survey.verdicts)))
    return {
        "present": digest(batches_of(name).present),
        "whole_folder": str(folder),  # verdicts name their recordings in full
        "shown_folder": str(folder.relative_to(here) if folder.is_relative_to(here) else folder),
        "model_name": Path(survey.model).name,
        "thresholds": model_identity(name).thresholds,
        "threshold": survey.threshold,
        "sites": survey.sites,
        "judged": verdicts,
    }


def scaled_by_batch(base, per_mb):
    def resource(wildcards, attempt):
        members = batches_of(wildcards.survey).members[wildcards.batch]
        return round(attempt * (base + per_mb * sum(one.size for one in members) / 1e6))

    return resource
