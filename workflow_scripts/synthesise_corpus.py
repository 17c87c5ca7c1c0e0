from job_support import job

from earmark.scenes.synthetic.demo_corpora import write_corpus

with job(snakemake) as (settings, output):
    write_corpus(settings.kind, output.folder, settings.seed)
