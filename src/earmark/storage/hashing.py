"""Digests of files' content."""

import hashlib
from pathlib import Path


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path) -> str:
    """The short form that manifests, models and provenance store."""
    return file_sha256(path)[:20]
