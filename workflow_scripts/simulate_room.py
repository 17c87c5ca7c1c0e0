from job_support import job

from earmark.scenes.conditions import Condition
from earmark.scenes.rooms import save_room, simulate

with job(snakemake) as (settings, output):
    rt60 = Condition.parse(snakemake.wildcards.room).rt60
    save_room(output.room, simulate(rt60, snakemake.wildcards.side, settings.seed))
