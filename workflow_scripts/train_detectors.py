from functools import partial

from job_support import job

from earmark.corpus.annotations import load_recordings
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import load_folds
from earmark.experiment.fold_models import stored_features, write_part
from earmark.experiment.rehearing import Originals
from earmark.methods.dataset import Dataset
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given, part = snakemake.input, (int(snakemake.wildcards.part), int(snakemake.wildcards.parts))
    recordings = load_recordings(given.recordings, settings.files)
    copies = stored_features(given.features, settings.packing)
    dataset = Dataset.of(
        Manifest.load(given.manifest), copies, given.audio, recordings, map(Ragged, given.noises)
    )
    folds = load_folds(settings.split, given.manifest, given.tested, settings.seed).folds
    originals = Originals(settings.files, settings.noises, settings.condition, given.room)
    train = partial(originals.train, settings.spec, settings.finder, settings.rate)
    write_part(output.models, dataset, folds, part, train)
