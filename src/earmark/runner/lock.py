"""One run at a time in a folder, and a clean start after one that died."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.storage.atomic import PARTIAL_PREFIX, remove

_LOCK = Path(".snakemake/earmark.lock")
_RUN_VARIABLE = "EARMARK_RUN"


@contextmanager
def exclusive_run(folder: Path) -> Iterator[None]:
    """The lock dies with its holder, and a token left in the file shows that one did die."""
    path = folder / _LOCK
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise EarmarkError(_busy(folder)) from None
        snakemake_locks = path.with_name("locks")
        if path.stat().st_size:
            remove(snakemake_locks)
            _sweep(folder)
        elif any(snakemake_locks.glob("*.lock")):
            raise EarmarkError(
                f"{_busy(folder)} It was started as `snakemake`; if it has died, "
                "run `earmark run --unlock`."
            )
        file.truncate(0)
        os.environ[_RUN_VARIABLE] = token = uuid.uuid4().hex
        file.write(token)
        file.flush()
        try:
            yield
        except BaseException:
            _sweep(folder)
            raise
        finally:
            if not any(snakemake_locks.glob("*.lock")):
                file.truncate(0)


def started_by_earmark() -> bool:
    return _RUN_VARIABLE in os.environ


def orphaned() -> bool:
    """Whether this job outlived its run, and another run has since taken the folder."""
    return started_by_earmark() and _LOCK.read_text() != os.environ[_RUN_VARIABLE]


def _sweep(folder: Path) -> None:
    """Delete what stopped jobs had half written."""
    for partial in list((folder / "results").rglob(f"{PARTIAL_PREFIX}*")):
        remove(partial)


def _busy(folder: Path) -> str:
    return f"another run is already using {folder.resolve()}. Wait for it, or stop it."
