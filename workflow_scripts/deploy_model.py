from job_support import job

from earmark.evaluation.stored import stored_material
from earmark.model.training import train_model

with job(snakemake) as (settings, output):
    given = snakemake.input
    material = stored_material(
        given.manifest, given.features, given.audio, given.recordings, given.noises
    )
    train_model(settings.spec, settings.finder, material).save(output.model)
