from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.experiment.clip_task import ClipMeasures
from earmark.experiment.design import DIFFERENCE_COLUMNS, Design, from_plain
from earmark.experiment.event_task import measure_detections
from earmark.experiment.fold_models import COST_COLUMNS, mean_cost
from earmark.experiment.summary import Summary
from earmark.storage.csv_files import write_csv

with job(snakemake) as (settings, output):
    design, manifest = from_plain(Design, settings.design), Manifest.load(snakemake.input.manifest)
    files, seed = snakemake.input.outputs, settings.seed
    if design.runs_detectors:
        measured = (measure_detections(file, manifest, seed) for file in files)
    else:
        measures = ClipMeasures(manifest, design.target, design.pooled, settings.dcf, seed)
        measured = map(measures.measure, files)
    summary = Summary(design, dict(zip(design.cells, measured, strict=True)))
    write_csv(output.metrics, metrics := summary.metrics())
    write_csv(output.details, summary.details(), list(metrics[0]))
    write_csv(output.ranking, summary.ranking())
    write_csv(output.differences, summary.differences(), DIFFERENCE_COLUMNS)
    costs = [
        {"system": name, "train": train} | mean_cost(at) for name, train, at in settings.models
    ]
    write_csv(output.cost, costs, COST_COLUMNS)
    cells = [
        cell._asdict() | {"file": file} | design.sweep_columns(cell.system)
        for cell, file in zip(design.cells, settings.files, strict=True)
    ]
    write_csv(output.cells, cells)
