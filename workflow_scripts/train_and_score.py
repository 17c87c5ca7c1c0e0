from functools import partial

from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.in_memory import write_fold_scores
from earmark.evaluation.stored import stored_dataset, stored_features
from earmark.methods.own import build_any

with job(snakemake) as (settings, output):
    given = snakemake.input
    write_fold_scores(
        output.scores,
        stored_dataset(given.manifest, stored_features(given.features, settings.packing)),
        load_folds(settings.split, given.manifest, given.tested, settings.seed),
        settings.part,
        partial(build_any, settings.spec, settings.folders),
        dict(zip(settings.tests, stored_features(given.tests, settings.packing), strict=True)),
    )
