import json
from pathlib import Path

from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.runner.provenance import corpus_hash, versions_used
from earmark.storage.files import file_digest

with job(snakemake) as (settings, output):
    manifests, sources = map(Path, snakemake.input.manifests), map(Path, snakemake.input.sources)
    data = {f"corpora/{file.parent.name}": corpus_hash(Manifest.load(file)) for file in manifests}
    data |= {f"{file.parent.name}/{file.stem}": file_digest(file) for file in sources}
    versions = versions_used(output.provenance.parent)
    record = {"config": settings.config, "versions": versions, "data": data}
    output.provenance.write_text(json.dumps(record, indent=1))
