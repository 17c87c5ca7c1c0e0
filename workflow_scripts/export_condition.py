from job_support import job

from earmark.audio.export import export_corpus
from earmark.scenes.versions import Version

with job(snakemake) as (settings, output):
    version = Version(**settings.version)
    export_corpus(output.folder, [(clip.label, clip.path) for clip in version.clips], version)
