from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.scenes.render import Renderer, write_renders
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given, wildcards = snakemake.input, snakemake.wildcards
    render = Renderer.load(
        wildcards.condition, wildcards.side, settings.seed, given.noise, given.room
    )
    hashes = Manifest.load(given.manifest).column("hash")
    write_renders(map(render, Ragged(given.audio), hashes), output.audio, output.achieved)
