import numpy as np
from job_support import job

from earmark.model.calibration import deployable
from earmark.model.training import TrainingSet

with job(snakemake) as (settings, output):
    data = TrainingSet.load(snakemake.input.manifest, snakemake.input.features)
    deployable(settings.spec, data, np.arange(len(data.manifest))).save(output.model)
