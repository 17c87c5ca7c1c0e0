"""Which versions and data computed a study's results.

Each job notes its own versions, since it may have run before an upgrade, or in a conda environment.
"""

import hashlib
import json
import platform
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from earmark.corpus.manifest import Manifest
from earmark.storage.files import atomic

_NOTES = "work/versions"
_COMPUTE_NOTHING = ("fetch_recordings", "record_provenance", "write_report")


@cache
def installed_versions() -> dict[str, str]:
    """Python, earmark and those of its dependencies that this process can import."""
    versions = {"python": platform.python_version()}
    for line in ["earmark", *(metadata.requires("earmark") or [])]:
        name = re.split(r"[^\w-]", line)[0]
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def note_versions(rule: str, outputs: Sequence[str]) -> None:
    """Record that this process made `outputs`, which lie in results/<study>/."""
    if rule not in _COMPUTE_NOTHING:
        name = hashlib.sha256(outputs[0].encode()).hexdigest()[:20]
        with atomic(Path(*Path(outputs[0]).parts[:2], _NOTES, f"{name}.json")) as partial:
            partial.write_text(json.dumps({"output": outputs[0], "by": installed_versions()}))


def versions_used(results: Path) -> dict[str, str]:
    """Each package's version or, where the files in `results` differ, all of them."""
    used: dict[str, set[str]] = defaultdict(set)
    for file in sorted((results / _NOTES).glob("[!.]*.json")):
        note = json.loads(file.read_text())
        if Path(note["output"]).exists():
            for name, version in note["by"].items():
                used[name].add(version)
    return {name: " and ".join(sorted(versions)) for name, versions in used.items()}


def corpus_hash(manifest: Manifest) -> str:
    """Of the audio and its labels, whatever the files are called."""
    content = "\n".join(f"{clip.hash} {clip.label}" for clip in manifest.clips)
    return hashlib.sha256(content.encode()).hexdigest()[:20]
