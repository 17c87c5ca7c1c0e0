from job_support import job

from earmark.corpus.annotations import load_recordings
from earmark.corpus.splits import load_folds
from earmark.experiment.event_task import event_classes, fold_trials, search_folds
from earmark.experiment.fold_models import fold_models
from earmark.experiment.rehearing import Originals
from earmark.scenes.render import Renderer
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given, test = snakemake.input, snakemake.wildcards.test
    folds, trained, tested = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    labels = event_classes(trained.classes, settings.target)
    models = list(fold_models(given.models))
    trials = fold_trials(
        folds,
        labels,
        tested=tested,
        signals=Ragged(given.audio),
        recordings=load_recordings(given.recordings, settings.files),
        renderer=Renderer.load(
            test, "test", settings.seed, given.noise, given.room, settings.held_out
        ),
        others_per_hour=settings.others_per_hour,
        hearings=[model.hearing for model in models],
        originals=Originals(settings.files, settings.noises),
    )
    search_folds(models, folds, trials, labels).save(output.detections)
