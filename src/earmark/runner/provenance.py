"""What a study was run with."""

import hashlib
import platform
import re
from importlib import metadata
from pathlib import Path

from earmark.corpus.manifest import Manifest


def package_versions() -> dict[str, str]:
    """Python, earmark and its direct dependencies."""
    required = [line for line in metadata.requires("earmark") or [] if "extra ==" not in line]
    names = ["earmark", *(re.split(r"[^\w-]", line)[0] for line in required)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def corpus_hash(manifest: Manifest) -> str:
    """Of the audio and its labels, whatever the files are called."""
    content = "\n".join(f"{clip.hash} {clip.label}" for clip in manifest.clips)
    return hashlib.sha256(content.encode()).hexdigest()[:20]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]
