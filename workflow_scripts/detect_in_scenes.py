from job_support import job

from earmark.corpus.splits import load_folds
from earmark.detection.scenes import Scene
from earmark.evaluation.folders import fold_models
from earmark.scenes.render import Renderer
from earmark.storage.ragged import Ragged
from earmark.storage.sheets import write_sheet

with job(snakemake) as (settings, output):
    given, wildcards = snakemake.input, snakemake.wildcards
    folds, tested = load_folds(settings.split, given.manifest, given.tested, settings.seed)
    renderer = Renderer.load(wildcards.test, "test", settings.seed, given.noise, given.room)
    rate = int(wildcards.rate.removesuffix("per_hour"))
    scene = Scene(tested, Ragged(given.audio), renderer, settings.target, rate)
    pairs = zip(fold_models(given.models), folds, strict=True)
    write_sheet(
        output.trials, [row for model, fold in pairs for row in scene.trial(model, fold.test)]
    )
