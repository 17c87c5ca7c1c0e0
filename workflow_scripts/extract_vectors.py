from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.features.settings import FrontEnd
from earmark.features.vectors import configured_extractor, vectors
from earmark.storage.ragged import Ragged, write_ragged

with job(snakemake) as (settings, output):
    front_end = FrontEnd(**settings.front_end)
    extract = configured_extractor(settings.features, front_end, settings.folders, settings.seed)
    version, clips = snakemake.wildcards.version, Manifest.load(snakemake.input.manifest).clips
    names = (f"{clip.path} ({version})" for clip in clips)
    signals = zip(names, Ragged(snakemake.input.audio), strict=True)
    write_ragged(output.features, vectors(extract, settings.features, signals))
