"""What the verbs accept: paths, folders, arrays, pipes and models."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from earmark.arrays import Array
from earmark.audio.decode import errors_named, from_array, open_pipe, open_recording
from earmark.audio.discovery import sort_files
from earmark.audio.reader import RecordingReader
from earmark.audio.recording import Recording
from earmark.audio.stopping import Stop
from earmark.console import say
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.wording import counted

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

    @property
    def live(self) -> bool:
        """Whether it is a stream, whose audio may not exist yet."""
        if isinstance(self.source, Path):
            return self.source.is_fifo()
        return not isinstance(self.source, np.ndarray)

    @property
    def title(self) -> str:
        return "stdin" if self.name == STDIN else self.name

    def notify(self, message: str) -> None:
        say(f"earmark: {self.title}: {message}")

    @contextmanager
    def open(self, stop: Stop | None = None) -> Iterator[Recording]:
        source, wait_for = self.source, (stop or Stop()).wait_for
        if isinstance(source, Path) and not self.live:
            with open_recording(source) as recording:
                yield recording
            return
        with errors_named(self.title), ExitStack() as stack:
            if isinstance(source, np.ndarray):
                yield from_array(source, self.rate)
                return
            pipe: io.BufferedIOBase = io.BytesIO()
            if isinstance(source, Path):  # opening waits for a writer
                pipe = stack.enter_context(wait_for(lambda: source.open("rb"), pipe))
            else:
                pipe = source

            def read(count: int) -> bytes:
                return wait_for(lambda: pipe.read1(count), b"")

            yield open_pipe(read, self.rate, self.channels, self.notify)


def inputs(
    audio: Audio,
    rate: int,
    channels: int = 1,
    on_error: OnError = None,
    is_output: Callable[[Path], bool] = lambda _: False,
) -> Iterator[Input]:
    """Each recording in the order given, with folders opened in name order.

    Files in a folder are left out if `is_output` says that the caller wrote them itself.
    """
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
        elif not Path(source).is_dir():
            yield Input(os.fspath(source), Path(source), rate, channels)
        else:
            try:
                files, others = sort_files(Path(source))
            except EarmarkError as error:
                report_error(error, on_error)
                continue
            _passed_over(source, others, "that are not audio")
            _passed_over(source, list(filter(is_output, files)), "saved by an earlier search")
            for file in filterfalse(is_output, files):
                yield Input(os.fspath(file), file, rate, channels)


def _passed_over(folder: PathLike, files: list[Path], reason: str) -> None:
    if files:
        count = counted(len(files), "file")
        say(f"earmark: {folder}: passed over {count} {reason}, such as {files[0]}.")


def read_recordings(
    sources: Iterable[Input],
    on_error: OnError = None,
    *,
    channel: int | None = None,
    stop: Stop | None = None,
) -> Iterator[RecordingReader]:
    """Each recording, to be iterated for its blocks before the next is asked for.

    What was damaged or dead in one is reported after the caller has used the rest of it.
    """
    stop = stop or Stop()
    for source in sources:
        if stop.requested and not source.live:
            message = f"stopped before {source.title}. Search it, and those after it, again."
            report_error(EarmarkError(message), on_error)
            return
        try:
            with source.open(stop) as recording:
                notify = source.notify if source.live else None
                reader = RecordingReader(source.name, recording, channel, stop, notify)
                yield reader
            error = reader.error(source.title)
        except EarmarkError as unreadable:
            error = unreadable
        if error:
            report_error(error, on_error)


def report_error(error: EarmarkError, on_error: OnError) -> None:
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
