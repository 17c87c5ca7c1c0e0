from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.adapting import score_adapting
from earmark.evaluation.folders import fold_models
from earmark.evaluation.stored import stored_material
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    scores = score_adapting(
        fold_models(given.models),
        split,
        material=stored_material(given.manifest, given.training, given.clean),
        heard=Ragged(given.heard),
        features=Ragged(given.features),
        order=settings.stream,
    )
    scores.save(output.scores, split.tested)
