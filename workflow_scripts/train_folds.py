from functools import partial

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import load_folds
from earmark.experiment.fold_models import stored_features, write_part
from earmark.methods.dataset import Dataset
from earmark.model.training import fit_classifier

with job(snakemake) as (settings, output):
    given, part = snakemake.input, (int(snakemake.wildcards.part), int(snakemake.wildcards.parts))
    copies = stored_features(given.features, settings.packing)
    dataset = Dataset.of(Manifest.load(given.manifest), copies)
    folds = load_folds(settings.split, given.manifest, given.tested, settings.seed).folds
    write_part(output.models, dataset, folds, part, partial(fit_classifier, settings.spec))
