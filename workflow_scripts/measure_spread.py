from functools import partial

from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.fusing import write_spreads
from earmark.evaluation.stored import stored_dataset, stored_features
from earmark.methods.own import build_any

with job(snakemake) as (settings, output):
    given = snakemake.input
    write_spreads(
        output.spreads,
        stored_dataset(given.manifest, stored_features(given.features, settings.packing)),
        load_folds(settings.split, given.manifest, given.tested, settings.seed).folds,
        settings.part,
        partial(build_any, settings.spec, settings.folders),
        settings.spec["seed"],
    )
