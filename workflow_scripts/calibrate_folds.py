from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.folders import write_share
from earmark.model.calibration import deployable
from earmark.model.training import TrainingSet

with job(snakemake) as (settings, output):
    given, share = snakemake.input, (int(snakemake.wildcards.part), int(snakemake.wildcards.parts))
    data = TrainingSet.load(given.manifest, given.features)
    folds, _ = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    write_share(output.models, folds, share, lambda rows: deployable(settings.spec, data, rows))
