from job_support import job

from earmark.features.settings import FrontEnd
from earmark.storage.ragged import Ragged, write_ragged

with job(snakemake) as (settings, output):
    front_end, kind = FrontEnd(**settings.front_end), settings.kind
    signals = Ragged(snakemake.input.audio)
    write_ragged(output.features, (front_end.extract(kind, signal) for signal in signals))
