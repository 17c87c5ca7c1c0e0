from job_support import job

from earmark.corpus.splits import load_folds
from earmark.experiment.clip_task import gather_fold_scores

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    scores = gather_fold_scores(given.folds, split, snakemake.wildcards.test)
    scores.save(output.scores, split.tested)
