"""Where audio comes from: files, folders, arrays and pipes."""

import io
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from select import select
from typing import NamedTuple, cast

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.clips import whole_clip
from earmark.audio.decode import errors_named, from_array, open_pipe, open_recording
from earmark.audio.discovery import audio_and_other_files
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.audio.reader import STALL_SECONDS, RecordingReader
from earmark.audio.recording import Recording
from earmark.audio.stopping import Stop
from earmark.errors import EarmarkError
from earmark.messages import counted, say
from earmark.parallel import Cores, all_cores, batch_for

type PathLike = str | os.PathLike[str]
type _Given = PathLike | Array | io.BufferedIOBase
type Audio = _Given | Iterable[_Given]
type Sources = Iterable[Source | EarmarkError]

STDIN = "-"
_BYTES_TO_SHARE = 2**22  # less is done before a worker would have started
BYTES_TO_OPEN = 2**15  # what a source costs however short it is


class Source(NamedTuple):
    name: str
    content: Path | Array | io.BufferedIOBase
    rate: int  # of an array or of raw PCM
    channels: int  # of raw PCM

    @property
    def live(self) -> bool:
        """Whether it is a stream, whose audio may not exist yet."""
        if isinstance(self.content, Path):
            return self.content.is_fifo()
        return not isinstance(self.content, np.ndarray)

    @property
    def file(self) -> Path | None:
        return self.content if isinstance(self.content, Path) and not self.live else None

    @property
    def size(self) -> int:
        """In bytes; 0 if that is unknown."""
        with suppress(OSError, ValueError):  # opening it says what is wrong
            if self.file:
                return self.file.stat().st_size
        return self.content.nbytes if isinstance(self.content, np.ndarray) else 0

    @property
    def title(self) -> str:
        return "stdin" if self.name == STDIN else self.name

    def clip(self, hearing: Hearing) -> Signal:
        with self.open() as recording:
            return whole_clip(recording, hearing)

    def read(
        self, hearing: Hearing = SPEECH_BAND, channel: int | None = None, stop: Stop | None = None
    ) -> Iterator[RecordingReader | EarmarkError]:
        """Its reader, if it opens. Once that has been used, whatever was wrong."""
        try:
            with self.open(stop) as recording:
                notify = self._notify if self.live else None
                reader = RecordingReader(self.name, recording, channel, stop, notify, hearing)
                yield reader
            yield from filter(None, [reader.error(self.title)])
        except EarmarkError as unreadable:
            yield unreadable

    @contextmanager
    def open(self, stop: Stop | None = None) -> Iterator[Recording]:
        if self.file:
            with open_recording(self.file) as recording:
                yield recording
            return
        content, wait_for = self.content, (stop or Stop()).wait_for
        with errors_named(self.title), ExitStack() as stack:
            if isinstance(content, np.ndarray):
                yield from_array(content, self.rate)
                return
            pipe: io.BufferedIOBase = io.BytesIO()
            if isinstance(content, Path):  # opening waits for a writer
                pipe = stack.enter_context(wait_for(lambda: content.open("rb"), pipe))
            else:
                pipe = content
            yield open_pipe(
                lambda count: wait_for(lambda: pipe.read1(count), b""),
                lambda: wait_for(lambda: _stalls(pipe), False),
                self.rate,
                self.channels,
                self._notify,
            )

    def _notify(self, message: str) -> None:
        say(f"earmark: {self.title}: {message}")


def _stalls(pipe: io.BufferedIOBase) -> bool:
    """Each read is larger than the pipe's buffer, so no bytes wait there unseen."""
    with suppress(OSError, ValueError):  # it is no real pipe
        return isinstance(pipe, io.BufferedReader) and not select([pipe], [], [], STALL_SECONDS)[0]
    return False


def sources_in(
    audio: Audio,
    rate: int,
    channels: int = 1,
    is_output: Callable[[Path], bool] = lambda _: False,
) -> Sources:
    """Each recording in the order given, with folders opened in name order.

    They come as a list, unless `audio` is an iterator, whose next item may not exist yet. Files
    in a folder are left out if `is_output` says that the caller wrote them itself.
    """
    single = isinstance(audio, str | os.PathLike | np.ndarray | io.IOBase)
    given = cast(Iterable[_Given], [audio] if single else audio)

    def found() -> Iterator[Source | EarmarkError]:
        for index, one in enumerate(given):
            if isinstance(one, np.ndarray):
                yield Source(f"array {index}", one, rate, channels)
            elif isinstance(one, io.BufferedIOBase):
                yield Source(STDIN, one, rate, channels)
            elif not isinstance(one, str | os.PathLike):
                raise EarmarkError(
                    f"a {type(one).__name__} is not audio. Pass paths, arrays or binary streams."
                )
            elif one == STDIN:
                yield Source(STDIN, cast(io.BufferedIOBase, sys.stdin.buffer), rate, channels)
            elif not Path(one).is_dir():
                yield Source(os.fspath(one), Path(one), rate, channels)
            else:
                try:
                    files = _files_in(Path(one), is_output)
                except EarmarkError as error:
                    yield error
                else:
                    yield from (Source(os.fspath(file), file, rate, channels) for file in files)

    return list(found()) if isinstance(given, Collection) else found()


def recordings_in(
    audio: Audio, rate: int, channels: int = 1, is_output: Callable[[Path], bool] = lambda _: False
) -> Sources:
    """`sources_in`, for a search. To search chunks of one stream one by one would find nothing."""

    def without_chunks(sources: Sources) -> Iterator[Source | EarmarkError]:
        arrays = 0
        for one in sources:
            arrays += isinstance(one, Source) and isinstance(one.content, np.ndarray)
            if arrays > 1:
                raise EarmarkError(
                    "an iterator of arrays may be whole recordings or chunks of one. Pass a list "
                    "of recordings; join chunks with `numpy.concatenate`, or pipe them as a stream."
                )
            yield one

    sources = sources_in(audio, rate, channels, is_output)
    return sources if isinstance(sources, list) else without_chunks(sources)


def as_sources(files: Iterable[Path]) -> list[Source]:
    return [Source(str(file), file, SAMPLE_RATE, 1) for file in files]


@contextmanager
def cores_for(sources: Sources) -> Iterator[tuple[Cores, int]]:
    """The cores to work on, and how many sources travel together.

    Several read ahead, so they are only for audio that all exists already.
    """
    listed = [one for one in sources if isinstance(one, Source)] if type(sources) is list else []
    large = sum(one.size + BYTES_TO_OPEN for one in listed) >= _BYTES_TO_SHARE
    with all_cores(large and not any(one.live for one in listed)) as cores:
        yield cores, batch_for(len(listed))


def _files_in(folder: Path, is_output: Callable[[Path], bool]) -> list[Path]:
    files, others = audio_and_other_files(folder)
    saved = list(filter(is_output, files))
    for skipped, reason in (others, "that are not audio"), (saved, "saved by an earlier search"):
        if skipped:
            count = counted(len(skipped), "file")
            say(f"earmark: {folder}: passed over {count} {reason}, such as {skipped[0]}.")
    return list(filterfalse(is_output, files))
