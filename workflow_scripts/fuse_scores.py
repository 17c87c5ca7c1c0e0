from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.experiment.clip_task import Scores, fuse_scores, read_spreads, standardised

with job(snakemake) as (settings, output):
    parts = [Scores.load(file) for file in snakemake.input.scores]
    if settings.spreads:
        parts = list(map(standardised, parts, map(read_spreads, settings.spreads), strict=False))
    fuse_scores(parts, settings.weights).save(output.scores, Manifest.load(snakemake.input.tested))
