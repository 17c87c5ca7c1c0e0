from job_support import job

from earmark.corpus.annotations import load_recordings
from earmark.corpus.manifest import Manifest
from earmark.experiment.fold_models import stored_features
from earmark.methods.dataset import Dataset
from earmark.model.training import train_model
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given = snakemake.input
    recordings = load_recordings(given.recordings, settings.files)
    copies = stored_features(given.features, settings.packing)
    dataset = Dataset.of(
        Manifest.load(given.manifest), copies, given.audio, recordings, map(Ragged, given.noises)
    )
    train_model(settings.spec, settings.finder, dataset).save(output.model)
