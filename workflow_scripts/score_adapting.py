from job_support import job

from earmark.corpus.splits import load_folds
from earmark.evaluation.adapting import score_adapting
from earmark.evaluation.fold_models import fold_models
from earmark.evaluation.stored import stored_dataset, stored_features
from earmark.scenes.rendered_corpus import RenderedCorpus

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    features, *copies = stored_features([given.features, *given.training], settings.packing)
    scores = score_adapting(
        fold_models(given.models),
        split,
        dataset=stored_dataset(given.manifest, copies, given.clean),
        unlabelled=RenderedCorpus(**settings.unlabelled),
        features=features,
        order=settings.stream,
    )
    scores.save(output.scores, split.tested)
