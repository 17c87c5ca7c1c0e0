from pathlib import Path

from job_support import job

from earmark.scenes.recorded import read_noise
from earmark.scenes.synthetic.demo_noises import generate_noise
from earmark.storage.ragged import write_ragged

with job(snakemake) as (settings, output):
    if settings.generate:
        write_ragged(output.noise, [generate_noise(settings.generate, settings.seed)])
    else:
        write_ragged(output.noise, read_noise([Path(file) for file in settings.files]))
