from dataclasses import replace

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.evaluation.scores import Scores
from earmark.methods.fusion import fuse

with job(snakemake) as (settings, output):
    parts = [Scores.load(file) for file in snakemake.input.scores]
    fused = replace(parts[0], values=fuse([part.values for part in parts], settings.weights))
    fused.save(output.scores, Manifest.load(snakemake.input.tested))
