from functools import partial

from job_support import job

from earmark.corpus.recordings import load_recordings
from earmark.corpus.splits import load_folds
from earmark.evaluation.fold_models import write_part
from earmark.evaluation.stored import stored_dataset, stored_features
from earmark.model.training import train_model

with job(snakemake) as (settings, output):
    given, part = snakemake.input, (int(snakemake.wildcards.part), int(snakemake.wildcards.parts))
    recordings = load_recordings(given.recordings, settings.files)
    copies = stored_features(given.features, settings.packing)
    dataset = stored_dataset(given.manifest, copies, given.audio, recordings, given.noises)
    folds = load_folds(settings.split, given.manifest, given.tested, settings.seed).folds
    write_part(
        output.models, dataset, folds, part, partial(train_model, settings.spec, settings.finder)
    )
