from job_support import job

from earmark.scenes.render import RenderedCorpus

with job(snakemake) as (settings, output):
    RenderedCorpus(**settings.version).save_achieved(output.achieved)
