"""Digests that tell the workflow when recordings or settings have changed."""

import hashlib
import json
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.storage.atomic import atomic
from earmark.storage.hashing import file_sha256

# Some file systems keep times so coarsely that a second write this soon would not show.
_SETTLED_SECONDS = 2


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def content_digests(files: Iterable[Path], cache: Path) -> dict[Path, str]:
    """The SHA-256 of each file that can be read.

    `cache` spares reading a file again until its size or times change. The status-change time
    shows a write even if the file is then given an older date.
    """
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_text())
    digests, settled = {}, {}
    for file in set(files):
        with suppress(OSError, ValueError):  # the job that decodes it says what is wrong
            status = file.stat()
            if stat.S_ISREG(status.st_mode):
                state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {file}"
                is_settled = abs(time.time() - status.st_ctime) > _SETTLED_SECONDS
                digests[file] = known.get(state) or file_sha256(file)
                if is_settled:
                    settled[state] = digests[file]
    if settled != known:
        with suppress(OSError), atomic(cache) as partial:
            partial.write_text(json.dumps(settled))
    return digests
