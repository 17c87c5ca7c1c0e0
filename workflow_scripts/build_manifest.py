from job_support import job

from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource
from earmark.corpus.recordings import save_recordings

with job(snakemake) as (settings, output):
    for folder in snakemake.input.synthetic:
        settings.source["path"] = f"{folder}/clips.csv"
    entries = CorpusSource(**settings.source).entries()
    manifest, recordings = ingest(
        entries, output.audio, settings.folds, settings.seed, snakemake.threads
    )
    manifest.save(output.manifest)
    save_recordings(output.recordings, recordings)
