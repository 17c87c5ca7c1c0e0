from functools import partial

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import load_folds
from earmark.experiment.clip_task import write_spreads
from earmark.experiment.fold_models import stored_features
from earmark.methods.dataset import Dataset
from earmark.methods.own import build_any

with job(snakemake) as (settings, output):
    given = snakemake.input
    write_spreads(
        output.spreads,
        Dataset.of(
            Manifest.load(given.manifest), stored_features(given.features, settings.packing)
        ),
        load_folds(settings.split, given.manifest, given.tested, settings.seed).folds,
        settings.part,
        partial(build_any, settings.spec, settings.folders),
        settings.spec["seed"],
    )
