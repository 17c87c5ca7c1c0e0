from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.adapting import score_adapting
from earmark.evaluation.folders import fold_models
from earmark.model.training import TrainingSet
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given = snakemake.input
    folds, tested = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    scores = score_adapting(
        fold_models(given.models),
        folds,
        data=TrainingSet.load(given.manifest, given.training),
        clean=Ragged(given.clean),
        tested=tested,
        heard=Ragged(given.heard),
        features=Ragged(given.features),
        order=settings.stream,
    )
    scores.save(output.scores, tested)
