from job_support import job

from earmark.corpus.splits import load_folds
from earmark.experiment.clip_task import score_folds
from earmark.experiment.fold_models import fold_models, stored_features

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    overlap = bool(settings.split["shots"])  # few-shot draws test the same clips
    (features,) = stored_features([given.features], settings.packing, reread=overlap)
    scores = score_folds(fold_models(given.models), split, features, settings.seed)
    scores.save(output.scores, split.tested)
