"""Fetch the public recordings that a folder lacks, one at a time and as fast as a host allows."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
lazy from email.utils import parsedate_to_datetime

lazy import requests

from earmark.errors import EarmarkError, raise_all
from earmark.storage.files import atomic, file_sha256

_TIMEOUT_SECONDS = 30
# How long to wait for one file. Rate limits commonly last an hour.
_PATIENCE_SECONDS = {"limited": 2 * 3600, "failing": 15 * 60, "unreached": 60, "wrong": 5}
_LONGEST_BACKOFF_SECONDS = 300
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.05, 10.0
_MAX_REFUSALS = 10
_REMEDY = "or set data_dir to a folder that holds the recordings. Finished files are kept."


class Download(NamedTuple):
    file: str
    sha256: str
    url: str


class _Setback(Exception):
    """A failure that may pass. `kind` is a key of _PATIENCE_SECONDS."""

    def __init__(self, kind: str, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.kind, self.wait = kind, wait


class _Refusal(Exception):
    """A failure of one file, which says nothing about the others."""


def fetch(downloads: Sequence[Download], progress: Callable[[str], None]) -> None:
    """Check the files that exist, without touching them, and download the rest."""
    missing = [one for one in dict.fromkeys(downloads) if not Path(one.file).exists()]
    for download in sorted(set(downloads) - set(missing)):
        if file_sha256(Path(download.file)) != download.sha256:
            raise EarmarkError(
                f"{download.file}: it differs from the published recording. "
                "Delete it to have it downloaded again."
            )
    if not missing:
        return
    refusals: list[str] = []
    client = _Client(progress)
    with client.session:
        for done, download in enumerate(missing):
            if done % 25 == 0:
                progress(f"Downloading {done + 1} of {len(missing)}: {Path(download.file).name}")
            try:
                client.fetch(download)
            except _Refusal as refusal:
                refusals.append(f"{download.file}: {refusal}. Try later, {_REMEDY}")
                if len(refusals) == _MAX_REFUSALS:
                    break
    raise_all(refusals)


class _Client:
    """Keeps one connection open, and slows down whenever a host says that it is too quick."""

    def __init__(self, progress: Callable[[str], None]) -> None:
        self.session = requests.Session()
        self.session.headers["User-Agent"] = f"earmark {self.session.headers['User-Agent']!s}"
        self._progress = progress
        self._pause = _MIN_PAUSE_SECONDS
        self._reached = False

    def fetch(self, download: Download) -> None:
        waited, backoff = 0.0, 1.0
        while not Path(download.file).exists():  # another job may want the same file
            try:
                self._save(download)
            except _Setback as setback:
                wait = max(setback.wait, backoff)
                if waited + wait > _PATIENCE_SECONDS[setback.kind]:
                    if setback.kind == "wrong":
                        raise _Refusal(setback) from None
                    when = f"in {setback.wait / 60:.0f} minutes" if setback.wait > 60 else "later"
                    raise EarmarkError(
                        f"{download.file}: {setback}. Try {when}, {_REMEDY}"
                    ) from None
                if setback.kind == "limited":
                    self._pause = min(2 * self._pause, _MAX_PAUSE_SECONDS)
                if wait >= 5:
                    self._progress(f"Waiting {wait:.0f} s: {setback}.")
                time.sleep(wait)
                waited, backoff = waited + wait, min(2 * backoff, _LONGEST_BACKOFF_SECONDS)
            else:
                time.sleep(self._pause)
                self._pause = max(0.99 * self._pause, _MIN_PAUSE_SECONDS)

    def _save(self, download: Download) -> None:
        path, checksum = Path(download.file), hashlib.sha256()
        try:
            with (
                atomic(path) as partial,
                partial.open("wb") as file,
                self.session.get(download.url, stream=True, timeout=_TIMEOUT_SECONDS) as response,
            ):
                self._reached = True
                _require_success(download.url, response.status_code, response.headers)
                for chunk in response.iter_content(2**16):
                    checksum.update(chunk)
                    file.write(chunk)
                if checksum.hexdigest() != download.sha256:
                    raise _Setback("wrong", f"what {download.url} sent does not match its checksum")
        except requests.RequestException as error:
            if isinstance(error, ValueError):
                raise _Refusal(f"'{download.url}' is not an address to download from") from None
            raise _Setback(
                "failing" if self._reached else "unreached",
                f"the network is missing or {download.url} is out of reach",
            ) from None
        except OSError as error:
            raise EarmarkError(
                f"{path}: it is missing and cannot be written ({error.strerror}). "
                "Set data_dir to a writable folder."
            ) from None


def _require_success(url: str, status: int, headers: Mapping[str, str]) -> None:
    if status < 400:
        return
    wait = _asked_wait(headers)
    if status == 429 or (wait is not None and status in (403, 503)):
        raise _Setback("limited", f"the host of {url} limits downloads", wait or 0.0)
    if status == 408 or status >= 500:
        raise _Setback("failing", f"the server failed to send {url} (HTTP {status})", wait or 0.0)
    raise _Refusal(f"the server refused {url} (HTTP {status})")


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    """Seconds, from Retry-After as a number or a date, or from when a spent quota is renewed."""
    asked, now = headers.get("Retry-After", "").strip(), time.time()
    with suppress(ValueError):  # the host's clock may differ from ours
        now = parsedate_to_datetime(headers.get("Date", "")).timestamp()
    with suppress(ValueError, OverflowError):
        if asked:
            return int(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - now
        if headers.get("X-RateLimit-Remaining") == "0":
            return int(headers.get("X-RateLimit-Reset", "")) - now
    return None
