from job_support import job

from earmark.corpus.recordings import load_recordings
from earmark.evaluation.stored import stored_dataset, stored_features
from earmark.model.training import train_model

with job(snakemake) as (settings, output):
    given = snakemake.input
    recordings = load_recordings(given.recordings, settings.files)
    copies = stored_features(given.features, settings.packing)
    dataset = stored_dataset(given.manifest, copies, given.audio, recordings, given.noises)
    train_model(settings.spec, settings.finder, dataset).save(output.model)
