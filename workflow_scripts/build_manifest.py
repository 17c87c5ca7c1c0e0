from job_support import job, tell_user

from earmark.corpus.annotations import save_recordings
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource

with job(snakemake) as (settings, output):
    path = next((f"{folder}/clips.csv" for folder in snakemake.input.synthetic), settings.path)
    entries = CorpusSource(path, settings.root, **settings.source).entries()
    manifest, recordings = ingest(entries, output.audio, settings.folds, settings.seed, tell_user)
    manifest.save(output.manifest)
    save_recordings(output.recordings, recordings)
