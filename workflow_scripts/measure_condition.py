from job_support import job

from earmark.scenes.versions import Version

with job(snakemake) as (settings, output):
    Version(**settings.version).save_achieved(output.achieved)
