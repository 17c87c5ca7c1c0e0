from job_support import job

from earmark.features.front_end import FrontEnd
from earmark.features.vectors import configured_extractor, vectors
from earmark.scenes.render import RenderedCorpus
from earmark.storage.ragged import write_ragged

with job(snakemake) as (settings, output):
    front_end = FrontEnd(**settings.front_end)
    extract = configured_extractor(settings.features, front_end, settings.folders, settings.seed)
    version = RenderedCorpus(**settings.version)
    names = (f"{clip.path} ({snakemake.wildcards.version})" for clip in version.clips)
    signals = zip(names, version, strict=True)
    write_ragged(output.features, vectors(extract, settings.features, signals))
