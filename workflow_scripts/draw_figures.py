from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.report.figures import save_figures
from earmark.report.replay import Replay
from earmark.report.results import Results

with job(snakemake) as (settings, output):
    given = snakemake.input
    results = Results(settings.view, dict(given.items()), Manifest.load(given.manifest))
    outputs = dict(zip(results.design.cells, given.outputs, strict=True))
    save_figures(output.figures, results, outputs, Replay(**settings.replay), settings.models)
