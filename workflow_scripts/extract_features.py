from job_support import job

from earmark.features.front_end import FrontEnd, pack
from earmark.scenes.render import RenderedCorpus
from earmark.storage.ragged import write_ragged

with job(snakemake) as (settings, output):
    front_end, signals = FrontEnd(**settings.front_end), RenderedCorpus(**settings.version)
    write_ragged(output.features, (pack(settings.kind, front_end, signal) for signal in signals))
