from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.fold_models import fold_models
from earmark.evaluation.scores import score_folds
from earmark.evaluation.stored import stored_features

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    (features,) = stored_features([given.features], settings.packing)
    scores = score_folds(fold_models(given.models), split, features, settings.seed)
    scores.save(output.scores, split.tested)
