import json
from dataclasses import asdict

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.report import clip_report, event_report
from earmark.report.evaluation_audio import EvaluationAudio
from earmark.report.figures import save_figures
from earmark.report.results import Results

with job(snakemake) as (settings, output):
    given = snakemake.input
    results = Results(settings.view, dict(given.items()), Manifest.load(given.manifest))
    outputs = dict(zip(results.design.cells, given.outputs, strict=True))
    test_audio = EvaluationAudio(
        **settings.test_audio, files=settings.files, noises=settings.noises
    )
    save_figures(output.figures, results, outputs, test_audio, settings.models)
    diagnose = event_report.diagnose if results.design.runs_detectors else clip_report.diagnose
    diagnosis = asdict(diagnose(results, outputs, test_audio)) if settings.recommends else {}
    output.diagnosis.write_text(json.dumps(diagnosis))
