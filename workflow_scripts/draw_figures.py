from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.evaluation.folders import fold_models
from earmark.report.figures import save_figures
from earmark.report.results import Results
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given = snakemake.input
    results = Results(settings.view, dict(given.items()), Manifest.load(given.manifest))
    outputs = dict(zip(results.design.cells, given.outputs, strict=True))
    learned = (next(fold_models(given.model)), Ragged(given.audio[0])) if given.model else None
    save_figures(output.figures, results, outputs, learned)
