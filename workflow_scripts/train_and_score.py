from functools import partial

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import load_folds
from earmark.experiment.clip_task import write_fold_scores
from earmark.experiment.fold_models import stored_features
from earmark.methods.dataset import Dataset
from earmark.methods.own import build_any

with job(snakemake) as (settings, output):
    given = snakemake.input
    write_fold_scores(
        output.scores,
        Dataset.of(
            Manifest.load(given.manifest), stored_features(given.features, settings.packing)
        ),
        load_folds(settings.split, given.manifest, given.tested, settings.seed),
        settings.part,
        partial(build_any, settings.spec, settings.folders),
        dict(zip(settings.tests, stored_features(given.tests, settings.packing), strict=True)),
    )
