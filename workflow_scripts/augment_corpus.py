from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.scenes.copies import augmented_copy
from earmark.scenes.noise import Noise
from earmark.scenes.render import write_renders
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    given, copy = snakemake.input, int(snakemake.wildcards.number)
    noises = [Noise.for_side(Ragged(file), "train") for file in given.noises]
    clips = zip(Ragged(given.audio), Manifest.load(given.manifest).column("hash"), strict=True)
    copies = (augmented_copy(*clip, copy, noises, settings.seed) for clip in clips)
    write_renders(copies, output.audio, output.achieved)
