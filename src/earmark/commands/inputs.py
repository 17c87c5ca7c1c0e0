"""What the verbs accept: paths, folders, arrays and pipes; corpora; models."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from earmark.arrays import Array
from earmark.audio.decode import Recording, from_array, open_pipe, open_recording
from earmark.audio.finding import recordings
from earmark.errors import EarmarkError
from earmark.model.model import Model

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Array | io.BufferedIOBase
Audio: TypeAlias = Source | Iterable[Source]
OnError: TypeAlias = Callable[[EarmarkError], None] | None
STDIN = "-"


class Input(NamedTuple):
    name: str
    source: Path | Array | io.BufferedIOBase
    rate: int  # of an array or of raw PCM
    channels: int  # of raw PCM

    @contextmanager
    def open(self) -> Iterator[Recording]:
        if isinstance(self.source, Path) and self.source.is_fifo():
            with self.source.open("rb") as pipe, self._replace(source=pipe).open() as recording:
                yield recording
            return
        if isinstance(self.source, Path):
            with open_recording(self.source) as recording:
                yield recording
            return
        try:
            if isinstance(self.source, np.ndarray):
                yield from_array(self.source, self.rate)
            else:
                yield open_pipe(self.source, self.rate, self.channels)
        except EarmarkError as error:
            raise EarmarkError(f"{self.name}: {error}") from None


def inputs(audio: Audio, rate: int, channels: int = 1, on_error: OnError = None) -> Iterator[Input]:
    """Each recording in the order given, with folders opened in name order."""
    single = isinstance(audio, str | os.PathLike | np.ndarray | io.IOBase)
    for index, source in enumerate(cast(Iterable[Source], [audio] if single else audio)):
        if isinstance(source, np.ndarray):
            yield Input(f"array {index}", source, rate, channels)
        elif isinstance(source, io.BufferedIOBase):
            yield Input(STDIN, source, rate, channels)
        elif not isinstance(source, str | os.PathLike):
            raise EarmarkError(
                f"a {type(source).__name__} is not audio. Pass paths, arrays or binary streams."
            )
        elif source == STDIN:
            yield Input(STDIN, cast(io.BufferedIOBase, sys.stdin.buffer), rate, channels)
        else:
            try:
                files = recordings(Path(source))
            except EarmarkError as error:
                report(error, on_error)
                continue
            for file in files:
                yield Input(
                    os.fspath(source if file == Path(source) else file), file, rate, channels
                )


def report(error: EarmarkError, on_error: OnError) -> None:
    if on_error is None:
        raise error
    on_error(error)


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else Model.load(Path(model))


def require_writable(output: PathLike | None, original: Model | PathLike | None = None) -> None:
    """Fail before the work, not after it. An older model may be replaced; nothing else may."""
    if output is None:
        return
    path = Path(output)
    if path.exists():
        if isinstance(original, str | os.PathLike) and path.samefile(original):
            raise EarmarkError(f"{path}: that is the input model. Give the new one another name.")
        try:
            if path.is_dir() or path.stat().st_size:
                Model.load(path)
        except EarmarkError:
            raise EarmarkError(
                f"{path}: it exists and is not a model. Choose another name."
            ) from None
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EarmarkError(f"{path}: {folder} is not a writable folder. Choose another place.")
