from job_support import job

from earmark.features.whisper import published_encoder

with job(snakemake) as (_, output):
    published_encoder()
    output.marker.touch()
