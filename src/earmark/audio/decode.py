"""Open a recording by its content, whatever its name says, and read it block by block."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
lazy import soundfile

from earmark.arrays import Array
from earmark.audio import audiomoth, ogg, wav
from earmark.audio.byte_streams import Lookahead, Window
from earmark.audio.discovery import FRAME_SYNC, SIGNATURE, SIGNATURE_BYTES
from earmark.audio.recording import (
    BLOCK_VALUES,
    CUT,
    UNDECODABLE,
    Decoded,
    Format,
    Gap,
    Piece,
    Recording,
    assemble,
)
from earmark.errors import EarmarkError
from earmark.messages import counted
lazy from earmark.audio import containers  # slow to import
lazy from earmark.audio.containers import starts_with_frames

# What starts each part of files that were joined end to end.
_PART_STARTS = {b"OggS": b"OggS\0\2" + bytes(8), b"fLaC": b"fLaC"}
_STREAM_INFO = (b"\0\0\0\x22", b"\x80\0\0\x22")
_OGG_FIRST_PAGES = 512  # bytes within which the streams of one part all begin
_UNKNOWN_LENGTH = 2**62
_SEVERAL_FRAMES = 8192  # bytes of MP3 or AAC


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    """Open `path`. Any error found while it is open is reported under its name."""
    with errors_named(str(path)), path.open("rb", buffering=0) as opened:
        file = Window(opened.fileno(), 0, opened.seek(0, os.SEEK_END))
        with closing(_decode_file(path, file)) as decoded:
            yield assemble(decoded)


@contextmanager
def errors_named(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise EarmarkError(f"{name}: no such file. Correct the path or restore it.") from None
    except OSError as error:
        raise EarmarkError(f"{name}: {error.strerror}. Name a readable audio file.") from None
    except MemoryError:
        raise EarmarkError(f"{name}: it does not fit in memory. Use a shorter piece.") from None
    except EarmarkError as error:
        raise EarmarkError(f"{name}: {error}") from None


def open_pipe(
    read: Callable[[int], bytes],
    stalls: Callable[[], bool],
    rate: int,
    channels: int,
    notify: Callable[[str], None],
) -> Recording:
    """WAV if the stream starts as one, else signed 16-bit little-endian PCM."""
    stream = Lookahead(read, stalls)
    head = stream.peek(SIGNATURE_BYTES)
    if head[:4] in wav.MAGIC and head[8:12] != b"AVI ":
        return assemble(wav.decode(stream, wav.read_header(stream)))
    encoded = bool(SIGNATURE.match(head))
    if not encoded and FRAME_SYNC.match(head):
        encoded = starts_with_frames(stream.peek(_SEVERAL_FRAMES))
    if encoded:
        raise EarmarkError(
            "a stream must be WAV or raw PCM. "
            "Name the file, or pipe it through `ffmpeg -i - -f wav -`."
        )
    recording = assemble(wav.decode(stream, wav.WavLayout(rate, channels)))
    if head:
        notify(
            "no header, so taking it as raw signed 16-bit little-endian PCM, "
            f"{rate} Hz, {counted(channels, 'channel')}."
        )
    return recording


def from_array(samples: Array, rate: float) -> Recording:
    """`samples` is (samples,), (samples, channels) or (2, samples), of any dtype."""
    if samples.ndim not in (1, 2) or samples.size == 0 or samples.dtype.kind not in "fiu":
        raise EarmarkError(f"an array of shape {samples.shape} is not audio. Pass its samples.")
    table = samples.reshape(len(samples), -1)
    if table.shape[1] > table.shape[0] > 2:
        raise EarmarkError(
            f"an array of shape {samples.shape} may be clips or channels. Pass `list(array)` for "
            "clips, or `array.T` for channels."
        )
    table = table.T if table.shape[1] > table.shape[0] else table
    step = BLOCK_VALUES // 8
    full_scale = np.float32(1)
    if table.dtype.kind != "f":  # a wide integer type often holds samples of fewer bits
        peak = max(int(table.max()), -int(table.min()))
        depths = (8,) if table.itemsize == 1 else (15, 23, 31, 64)
        full_scale = np.float32(next(2.0**bits for bits in depths if peak <= 2**bits))
    blocks = (
        table[at : at + step].astype(np.float32) / full_scale for at in range(0, len(table), step)
    )
    return assemble(chain([Format(round(rate), table.shape[1], table.itemsize == 1)], blocks))


def _decode_file(path: Path, file: Window) -> Generator[Format | Piece]:
    magic = file.at(0, 12)
    if not magic:
        raise EarmarkError("the file is empty. Restore it or remove it.")
    if magic[:4] in wav.MAGIC and magic[8:] != b"AVI ":
        yield from _decode_wav(path, file)
    elif magic[:4] not in _PART_STARTS:
        # libsndfile, the quicker to load, cannot read these or, for MP3, stops at a guessed length.
        yield from containers.decode(file)
    elif len(parts := _parts(file, magic[:4])) > 1:
        yield from _decode_parts(parts)
    elif magic.startswith(b"fLaC"):
        yield from _decode_flac(path, file)
    elif ogg.is_whole(file) and (sound := _open_sndfile(path)):
        yield from _by_sndfile(sound)
    else:
        yield from _decode_parts(parts)


def _decode_wav(path: Path, file: Window) -> Decoded:
    stream = Lookahead(file.read)
    layout = wav.read_header(stream)
    if layout.subtype:
        bad_sectors = 0
        for item in audiomoth.expanded(wav.decode(stream, layout)):
            if len(file.bad_sectors) > bad_sectors and not isinstance(item, Format):
                bad_sectors = len(file.bad_sectors)
                yield Gap(0.0, "a sector that the disk cannot read")
            yield item
        return
    size = layout.data_bytes or 0
    end = stream.position + size
    file.seek(end)
    unfinished = not size or wav.sound_follows(Lookahead(file.read), size % 2)
    sound = None if unfinished else _open_sndfile(path)
    yield from _by_sndfile(sound) if sound else containers.decode(file, unfinished)
    if end > file.size + 1:
        yield CUT


def _decode_flac(path: Path, file: Window) -> Decoded:
    """libsndfile gives up at damage. FFmpeg, which decodes the same samples, then takes over."""
    delivered = 0
    if sound := _open_sndfile(path):
        for item in _by_sndfile(sound):
            if isinstance(item, Gap):
                break
            delivered += 0 if isinstance(item, Format) else len(item)
            yield item
        else:
            return
    for item in containers.decode(file):
        if isinstance(item, Format | Gap):
            yield item
        else:
            if len(item) > delivered:
                yield item[delivered:]
            delivered = max(0, delivered - len(item))


def _parts(file: Window, magic: bytes) -> list[Window]:
    starts = [0]
    for offset in file.find_all(_PART_STARTS[magic]):
        if magic == b"fLaC":
            if offset and file.at(offset + 4, 4) in _STREAM_INFO:
                starts.append(offset)
        elif offset > starts[-1] + _OGG_FIRST_PAGES:
            starts.append(offset)
    return [file.part(start, end) for start, end in pairwise([*starts, file.size])]


def _decode_parts(parts: list[Window]) -> Decoded:
    """One unreadable part does not cost the others."""
    unreadable, started = None, False
    for part in parts:
        try:
            for item in containers.decode(part):
                started = True
                yield item
                if unreadable:
                    yield Gap(0.0, "an unreadable part")
                    unreadable = None
            if part.at(0, 4) == ogg.MAGIC and ogg.is_cut(part):
                yield CUT
        except EarmarkError as error:
            unreadable = error
    if unreadable and not started:
        raise unreadable
    if unreadable:
        yield Gap(0.0, "an unreadable part")


def _open_sndfile(path: Path) -> soundfile.SoundFile | None:
    """None unless libsndfile knows the codec and the length."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    if 0 < sound.frames < _UNKNOWN_LENGTH:
        return sound
    sound.close()
    return None


def _by_sndfile(sound: soundfile.SoundFile) -> Decoded:
    with sound:
        yield Format(sound.samplerate, sound.channels, sound.subtype.endswith("8"))
        step, missing = BLOCK_VALUES // sound.channels, sound.frames
        try:
            while missing and len(block := sound.read(min(step, missing), "float32", True)):
                missing -= len(block)
                yield block
        except soundfile.LibsndfileError:
            yield Gap(0.0, UNDECODABLE)
        else:
            if missing and sound.format == "FLAC":
                yield CUT
