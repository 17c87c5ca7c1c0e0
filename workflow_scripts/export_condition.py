from job_support import job

from earmark.audio.export import export_corpus
from earmark.scenes.render import RenderedCorpus

with job(snakemake) as (settings, output):
    version = RenderedCorpus(**settings.version)
    export_corpus(output.folder, [(clip.label, clip.path) for clip in version.clips], version)
