"""The clips and pictures that `detect` saves as it goes."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from earmark.audio.export import file_name, write_audio
from earmark.commands.detections import Detection
from earmark.commands.inputs import OnError, report_error
from earmark.errors import EarmarkError
from earmark.storage.atomic import atomic
from earmark.storage.csv_io import is_new_or_has_columns, write_row

_CLIP_NAME = re.compile(r"[\w-]+-\d{6,}\.\d\d-[\w-]+\.wav")
_INDEX_COLUMNS = ("clip", "path", "onset", "offset", "label", "score", "time")


class Folder:
    """Never replaces a file: recordings share names, and an earlier run's files are the user's."""

    def __init__(self, path: Path, on_error: OnError) -> None:
        """Fails before the search, not at its first event."""
        self.path, self._on_error = path, on_error
        try:
            path.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=path):
                pass
        except OSError as error:
            raise EarmarkError(
                f"{path}: nothing can be saved there ({error.strerror}). Name a writable folder."
            ) from None

    def save(self, stem: str, extension: str, write: Callable[[BinaryIO], None]) -> Path | None:
        content = io.BytesIO()
        write(content)
        with self.saving(f"{stem}.{extension}"):
            file = next(name for name in self._names(stem, extension) if not name.exists())
            with atomic(file) as partial:
                partial.write_bytes(content.getvalue())
            return file
        return None

    @contextmanager
    def saving(self, name: str) -> Iterator[None]:
        """A full disk costs the file, and not the search."""
        try:
            yield
        except OSError as error:
            message = f"{self.path}: {name} was not saved ({error.strerror}). Make room there."
            report_error(EarmarkError(message), self._on_error)

    def _names(self, stem: str, extension: str) -> Iterator[Path]:
        yield self.path / f"{stem}.{extension}"
        yield from (self.path / f"{stem}-{number}.{extension}" for number in count(2))


class ClipFolder(Folder):
    """A WAV an event, and an index that grows with each, run after run."""

    def add(self, event: Detection, stem: str, source: Path | None) -> None:
        name = f"{stem}-{event.onset:09.2f}-{file_name(event.label)}"
        if not (clip := self.save(name, "wav", lambda file: write_audio(file, event.signal))):
            return
        cells = event.cells() | {"clip": clip.name, "path": str(source or event.path)}
        with self.saving(f"the index's row for {clip.name}"):
            names = self._names("index", "csv")
            index = next(path for path in names if is_new_or_has_columns(path, _INDEX_COLUMNS))
            with index.open("a", encoding="utf-8", errors="surrogateescape", newline="") as file:
                if not file.tell():
                    write_row(file, _INDEX_COLUMNS)
                write_row(file, (cells[column] for column in _INDEX_COLUMNS))

    def holds(self, file: Path) -> bool:
        return bool(_CLIP_NAME.fullmatch(file.name)) and file.parent.samefile(self.path)
