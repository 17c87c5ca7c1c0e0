from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import load_folds
from earmark.experiment.clip_task import score_adapting
from earmark.experiment.fold_models import fold_models, stored_features
from earmark.methods.dataset import Dataset
from earmark.scenes.render import RenderedCorpus

with job(snakemake) as (settings, output):
    given = snakemake.input
    split = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    features, *copies = stored_features([given.features, *given.training], settings.packing)
    scores = score_adapting(
        fold_models(given.models),
        split,
        dataset=Dataset.of(Manifest.load(given.manifest), copies, given.clean),
        unlabelled=RenderedCorpus(**settings.unlabelled),
        features=features,
        order=settings.stream,
    )
    scores.save(output.scores, split.tested)
