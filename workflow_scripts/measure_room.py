from pathlib import Path

from job_support import job

from earmark.scenes.loading import read_responses
from earmark.scenes.rooms import save_room, share_measured

with job(snakemake) as (settings, output):
    responses = read_responses([Path(file) for file in settings.files])
    save_room(output.room, share_measured(responses, snakemake.wildcards.side))
