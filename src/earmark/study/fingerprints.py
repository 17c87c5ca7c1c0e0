"""Digests that tell the workflow when recordings or settings have changed."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from earmark.corpus.download import PRISTINE_MTIME, Download


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def files_digest(files: Iterable[Path], downloads: Mapping[str, Download]) -> str:
    """Changes when a file appears, goes or is written, even if it is given an older date."""
    states: list[Any] = []
    for file in sorted(set(map(str, files))):
        try:
            status = Path(file).stat()
        except (OSError, ValueError):
            status = None
        if file in downloads and (status is None or status.st_mtime == PRISTINE_MTIME):
            states.append((file, downloads[file].sha256))
        else:
            states.append(
                (file, status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            )
    return digest(states)
