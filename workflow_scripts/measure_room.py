from pathlib import Path

from job_support import job

from earmark.scenes.recorded import read_responses
from earmark.scenes.rooms import responses_for_side, save_room

with job(snakemake) as (settings, output):
    responses = read_responses([Path(file) for file in settings.files])
    save_room(output.room, responses_for_side(responses, snakemake.wildcards.side))
