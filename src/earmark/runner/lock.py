"""One run at a time in a folder, and a clean start after one that died.

A run signs the lock file, and Snakemake's own lock files, with a token: "id process host".
A token that is still there when its run is gone shows what may be cleared away.
"""

import fcntl
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from earmark.errors import EarmarkError
from earmark.storage.files import PARTIAL_PREFIX, remove

_LOCK = Path(".snakemake/earmark.lock")
_SNAKEMAKE_LOCKS = ".snakemake/locks/*.lock"
_RUN_VARIABLE = "EARMARK_RUN"
_HEARTBEAT_SECONDS = 10
_SILENT_SECONDS = 120  # allows for cached file times, and for clocks that differ


@contextmanager
def exclusive_run(folder: Path, unlock: bool = False) -> Iterator[None]:
    """Hold `folder`. With `unlock` the user vouches for the death of runs that cannot be seen."""
    path = folder / _LOCK
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        locked = _try_lock(file, folder)
        file.seek(0)
        previous = file.read()
        if unlock:
            for lock in folder.glob(_SNAKEMAKE_LOCKS):
                remove(lock)
        elif previous:
            _require_gone(previous, path, locked, folder)
        if _foreign_locks(folder, previous):
            raise EarmarkError(
                f"{_busy(folder)} It was started as `snakemake`; if it has died, "
                "run `earmark run --unlock`."
            )
        if previous or unlock:
            _clear(folder)
        token = f"{uuid.uuid4().hex} {os.getpid()} {socket.gethostname()}"
        os.environ[_RUN_VARIABLE] = token
        file.truncate(0)
        file.write(token)
        file.flush()
        try:
            with _heartbeat(path):
                yield
        except BaseException:
            if not _foreign_locks(folder, token):
                _clear(folder)
            raise
        finally:
            if not any(folder.glob(_SNAKEMAKE_LOCKS)):
                file.truncate(0)


def claim_snakemake_locks(folder: Path) -> None:
    """Sign the locks that Snakemake has just taken. To it, the token is one more file's name."""
    for lock in folder.glob(_SNAKEMAKE_LOCKS) if started_by_earmark() else ():
        with suppress(OSError), lock.open("a") as file:  # unsigned, it needs --unlock at worst
            # Each differently, since a name in both the inputs and the outputs is a conflict.
            print(os.environ[_RUN_VARIABLE], lock.name, file=file)


def started_by_earmark() -> bool:
    return _RUN_VARIABLE in os.environ


def orphaned() -> bool:
    """Whether this job outlived its run, and another run has since taken the folder."""
    return started_by_earmark() and _LOCK.read_text() != os.environ[_RUN_VARIABLE]


def _try_lock(file: IO[str], folder: Path) -> bool:
    """Take a lock that dies with this process. False where the file system has none."""
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        raise EarmarkError(_busy(folder)) from None
    except OSError:
        return False
    return True


def _require_gone(token: str, path: Path, locked: bool, folder: Path) -> None:
    """Locks may be missing, or hold on one host only, as on Lustre."""
    _, process, host = [*token.split(" ", 2), "", ""][:3]
    if not process.isdigit():
        return
    if host == socket.gethostname():
        alive = not locked and _exists(int(process))
    else:
        alive = time.time() - path.stat().st_mtime < _SILENT_SECONDS
    if alive:
        raise EarmarkError(
            f"{_busy(folder)} It is process {process} on {host}; if it has died, "
            "run `earmark run --unlock`."
        )


def _exists(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # a colleague's
        pass
    return True


@contextmanager
def _heartbeat(path: Path) -> Iterator[None]:
    """Keep the file's date fresh, which is how other hosts see that this run lives."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_SECONDS):
            with suppress(OSError):
                os.utime(path)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _foreign_locks(folder: Path, token: str) -> bool:
    """Whether Snakemake holds locks for anything but the run with this token."""
    signed = token.encode()
    return any(
        not signed or signed not in lock.read_bytes() for lock in folder.glob(_SNAKEMAKE_LOCKS)
    )


def _clear(folder: Path) -> None:
    """Delete a stopped run's locks, and what its jobs had half written."""
    for leftover in [*folder.glob(_SNAKEMAKE_LOCKS), *folder.glob(f"results/**/{PARTIAL_PREFIX}*")]:
        remove(leftover)


def _busy(folder: Path) -> str:
    return f"another run is already using {folder.resolve()}. Wait for it, or stop it."
