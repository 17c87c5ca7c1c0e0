import json
from dataclasses import asdict

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.report.snippets import examples
from earmark.scenes.render import Renderer
from earmark.storage.ragged import Ragged

with job(snakemake) as (settings, output):
    renderers = (
        Renderer.load(name, "test", settings.seed, **at) for name, at in settings.conditions
    )
    manifest, signals = Manifest.load(snakemake.input.manifest), Ragged(snakemake.input.audio)
    found = examples(manifest, signals, renderers, settings.target)
    output.examples.write_text(json.dumps([asdict(one) for one in found]))
