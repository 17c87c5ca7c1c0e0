"""Writing a file whole or not at all, digesting one, and reading a user's text."""

import hashlib
import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import EarmarkError

PARTIAL_PREFIX = ".partial-"

SAVE_AS_UTF8 = 'Save it as UTF-8 (in a spreadsheet, choose "CSV UTF-8").'


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield an unused name on the same disk as `path`, and remove whatever is left there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
    finally:
        remove(partial)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name beside `path`; the file or folder made there becomes `path` on success."""
    with scratch_beside(path) as partial:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: Path) -> str:
    """The short form that manifests, models and provenance store."""
    return file_sha256(path)[:20]


def read_text(path: Path, most_megabytes: int, remedy: str) -> str:
    """The text, with every line ending in LF. No more than the limit is ever read."""
    limit = most_megabytes * 10**6
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise EarmarkError(f"{path}: it may be {most_megabytes} MB at most. {remedy}")
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise EarmarkError(f"{path}: it is not UTF-8 text. {SAVE_AS_UTF8}") from None
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror}. Correct the path.") from None
