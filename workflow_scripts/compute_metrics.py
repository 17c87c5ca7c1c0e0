from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.evaluation.design import DIFFERENCE_COLUMNS, Design
from earmark.evaluation.fold_models import COST_COLUMNS, mean_cost
from earmark.evaluation.summary import Summary
from earmark.evaluation.tasks.base import TASKS
from earmark.storage.csv_io import write_csv

with job(snakemake) as (settings, output):
    design, manifest = Design.from_plain(settings.design), Manifest.load(snakemake.input.manifest)
    task = TASKS[design.task](manifest, design.target, design.pooled, settings.dcf, settings.seed)
    measured = map(task.measure, snakemake.input.outputs)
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
