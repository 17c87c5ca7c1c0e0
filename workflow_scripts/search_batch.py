from pathlib import Path

from job_support import job

from earmark.model.model import Model
from earmark.survey.batches import Batches
from earmark.survey.candidates import search_batch

with job(snakemake) as (settings, output):
    members = Batches.load(Path(settings.batches)).members[snakemake.wildcards.batch]
    search_batch(Model.load(settings.model_file), Path(settings.folder), members, output.candidates)
