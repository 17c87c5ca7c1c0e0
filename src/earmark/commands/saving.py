"""What a search saves: its clips and pictures."""

import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from earmark.audio.export import file_name, write_audio
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.search import Began, Ended, Finding, Sound
from earmark.storage.csv_files import is_new_or_has_columns, write_row
from earmark.storage.files import atomic
lazy from earmark.review.timeline import Timeline

_CLIP_NAME = re.compile(r"[\w-]+-\d{6,}\.\d\d-[\w-]+\.wav")
_INDEX_COLUMNS = ("clip", "path", "onset", "offset", "label", "score", "time")


class Folder:
    """Never replaces a file: recordings share names, and an earlier run's files are the user's."""

    def __init__(self, path: Path) -> None:
        """Fails before the search, not at its first event."""
        self._path = path
        try:
            path.mkdir(parents=True, exist_ok=True)
            with TemporaryFile(dir=path):
                pass
        except OSError as error:
            raise EarmarkError(
                f"{path}: nothing can be saved there ({error.strerror}). Name a writable folder."
            ) from None

    def _save(self, stem: str, extension: str, write: Callable[[BinaryIO], None]) -> Path:
        write(content := io.BytesIO())
        file = next(name for name in self._names(stem, extension) if not name.exists())
        with atomic(file) as unfinished:
            unfinished.write_bytes(content.getvalue())
        return file

    def _unsaved(self, name: str, error: OSError) -> EarmarkError:
        """A full disk costs the file, and not the search."""
        return EarmarkError(
            f"{self._path}: {name} was not saved ({error.strerror}). Make room there."
        )

    def _names(self, stem: str, extension: str) -> Iterator[Path]:
        yield self._path / f"{stem}.{extension}"
        yield from (self._path / f"{stem}-{number}.{extension}" for number in count(2))


class ClipFolder(Folder):
    """A WAV an event, and an index that grows with each, run after run."""

    def __contains__(self, file: Path) -> bool:
        return bool(_CLIP_NAME.fullmatch(file.name)) and file.parent.samefile(self._path)

    def keeping(self, findings: Iterable[Finding]) -> Generator[Finding]:
        for one in findings:
            if isinstance(one, Began):
                recording = one
            elif isinstance(one, Event):
                name = f"{_stem(recording)}-{one.onset:09.2f}-{file_name(one.label)}"
                try:
                    write = partial(write_audio, signal=one.signal, rate=one.hearing.rate)
                    clip = self._save(name, "wav", write)
                    self._index(clip, one, recording.file)
                except OSError as error:
                    yield self._unsaved(f"{name}.wav", error)
            yield one

    def _index(self, clip: Path, event: Event, source: Path | None) -> None:
        path = str(source.absolute()) if source else event.path
        cells = event.cells() | {"clip": clip.name, "path": path}
        names = self._names("index", "csv")
        index = next(name for name in names if is_new_or_has_columns(name, _INDEX_COLUMNS))
        with index.open("a", errors="surrogateescape", newline="") as file:
            if not file.tell():
                write_row(file, _INDEX_COLUMNS)
            write_row(file, (cells[column] for column in _INDEX_COLUMNS))


class TimelineFolder(Folder):
    """A picture a recording."""

    def __init__(self, path: Path, rate: int) -> None:
        super().__init__(path)
        self._rate = rate

    def keeping(self, findings: Iterable[Finding]) -> Generator[Finding]:
        for one in findings:
            yield one
            match one:
                case Began():
                    stem, timeline = _stem(one), Timeline(one.name, self._rate)
                case Sound(signal):
                    timeline.add(signal)
                case Event():
                    timeline.events.append(replace(one, signal=one.signal[:0].copy()))
                case Ended() if one.seconds:
                    try:
                        self._save(stem, "png", partial(timeline.save, dropouts=one.dropouts))
                    except OSError as error:
                        yield self._unsaved(f"{stem}.png", error)


def _stem(recording: Began) -> str:
    return file_name(Path(recording.title).stem)
