from job_support import job

from earmark.corpus.annotations import load_recordings
from earmark.corpus.manifest import Manifest
from earmark.experiment.fold_models import stored_features
from earmark.experiment.rehearing import Originals
from earmark.methods.dataset import Dataset
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given = snakemake.input
    recordings = load_recordings(given.recordings, settings.files)
    copies = stored_features(given.features, settings.packing)
    dataset = Dataset.of(
        Manifest.load(given.manifest), copies, given.audio, recordings, map(Ragged, given.noises)
    )
    originals = Originals(settings.files, settings.noises, settings.condition, given.room)
    originals.train(settings.spec, settings.finder, settings.rate, dataset).save(output.model)
