"""WAV and bare PCM, from files and pipes alike.

Decoding libraries trust a WAV's length field, which is too large in a cut file, too small after
a crash or past 4 GiB, and made up on a pipe. Here the sound ends where something else begins.
"""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy import soundfile

from earmark.arrays import Array
from earmark.audio.byte_streams import Lookahead
from earmark.audio.discovery import TAG
from earmark.audio.recording import BLOCK_VALUES, CUT, STALL, Decoded, Format, Gap, Piece
from earmark.errors import EarmarkError

MAGIC = (b"RIFF", b"RF64")
_HEADER = re.compile(rb"(RIFF|RF64)....WAVE", re.DOTALL)
_CHUNK_NAME = re.compile(rb"\w[\w <>.-]{3}")
# What is looked for among the samples, once the length field has proved useless.
_MARKERS = (*MAGIC, b"LIST", b"guan", b"wamd", b"iXML", b"bext", b"id3 ", b"cue ", b"_PMX")
_LARGEST_CHUNK = 2**26
_LARGEST_MARKED_CHUNK = 2**20  # a live stream waits this long if samples spell a marker by chance
_STRAY_BYTES = 1024  # so few after the stated end are a writer's litter
_EXTENSIBLE = 0xFFFE
_SUBTYPES = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}
# Recorders write the largest signed or unsigned length, some less a header or a partial frame.
_PLACEHOLDER_RANGES = ((2**31 - 2**17, 2**31), (2**32 - 2**17, 2**32), (2**62, 2**64))


@dataclass(frozen=True)
class WavLayout:
    """How samples lie in a stream of bytes."""

    rate: int
    channels: int
    sample_bytes: int = 2
    encoding: int = 1  # the WAV format tag
    data_bytes: int | None = None  # None when the header does not know

    @property
    def subtype(self) -> str | None:
        """soundfile's name for the samples, if they are uncompressed."""
        return _SUBTYPES.get((self.encoding, self.sample_bytes))

    @property
    def frame_bytes(self) -> int:
        return self.channels * self.sample_bytes


def read_header(stream: Lookahead) -> WavLayout:
    """Read up to the first sample."""
    chunks: dict[bytes, bytes] = {}
    try:
        stream.skip(12)
        while True:
            name, size = struct.unpack("<4sI", stream.take(8))
            if name == b"data":
                break
            if name in (b"fmt ", b"ds64"):
                chunks[name] = stream.peek(min(size, 64))
            stream.skip(size + size % 2)
        encoding, channels, rate, _, frame, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        if encoding == _EXTENSIBLE:
            (encoding,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        if b"ds64" in chunks:
            (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
        # Writers get the frame's size wrong more often than the depth, but 24 bits may fill 32.
        sample_bytes = 4 if (bits, frame // channels) == (24, 4) else -(-bits // 8)
    except struct.error, KeyError, ZeroDivisionError:
        raise EarmarkError("its WAV header is cut short or damaged. Export it again.") from None
    unknown = size == 0 or any(low <= size <= high for low, high in _PLACEHOLDER_RANGES)
    return WavLayout(rate, channels, sample_bytes, encoding, None if unknown else size)


def decode(stream: Lookahead, layout: WavLayout) -> Decoded:
    """The samples after a header, and those of every WAV that is joined on."""
    while True:
        if layout.subtype is None:
            raise EarmarkError("a compressed WAV must be a file of its own. Convert it to PCM.")
        yield Format(layout.rate, layout.channels, layout.subtype == "PCM_U8")
        yield from _sound(stream, layout)
        if not _skip_to_header(stream):
            return
        layout = read_header(stream)


def sound_follows(stream: Lookahead, padding: int) -> bool:
    """Whether what comes next is more samples, and not metadata or another WAV."""
    # An odd length should be followed by a byte of padding, which some writers leave out.
    if any(_is_metadata(stream, offset, _LARGEST_CHUNK) for offset in {0, padding}):
        return False
    return len(stream.peek(_STRAY_BYTES)) == _STRAY_BYTES


def _is_metadata(stream: Lookahead, offset: int, largest: int) -> bool:
    """Samples can spell a chunk's name, so its size has to lead somewhere too."""
    head = stream.peek(12, offset)
    if _HEADER.match(head) or TAG.match(head):
        return True
    size = int.from_bytes(head[4:8], "little")
    if not _CHUNK_NAME.match(head) or size > largest:
        return False
    after = stream.peek(16, offset + 8 + size).lstrip(b"\0")
    return len(after) < 8 or bool(_CHUNK_NAME.match(after) or TAG.match(after))


def _sound(stream: Lookahead, layout: WavLayout) -> Iterator[Piece]:
    stated, start = layout.data_bytes, stream.position
    if stated is None:
        yield from _blocks(stream, layout, 2**63, _MARKERS)
        return
    yield from _blocks(stream, layout, stated, MAGIC[:1])
    # Some writers count the padding byte, or a partial frame.
    if stream.position - start + layout.frame_bytes < stated:
        yield CUT
        return
    # The field holds 32 bits, so the true end may lie any multiple of 4 GiB further on.
    while sound_follows(stream, start + stated - stream.position + stated % 2):
        stated += 2**32
        yield from _unpadded(_blocks(stream, layout, start + stated - stream.position, _MARKERS))
        if stream.position - start + layout.frame_bytes <= stated:
            return


def _blocks(
    stream: Lookahead, layout: WavLayout, count: int, markers: tuple[bytes, ...]
) -> Iterator[Piece]:
    """Up to `count` bytes as they arrive, until a marker turns out to start metadata."""
    frame = layout.frame_bytes
    while count >= frame:
        if stream.stalls_before(frame + 12):
            yield STALL
        arrived = stream.arrived(frame + 12)
        # The last bytes wait for the next ones, since they may be the start of a marker.
        usable = min(count, len(arrived) if len(arrived) < frame + 12 else len(arrived) - 3)
        end = _first_metadata(stream, arrived, usable, markers)
        whole = (usable if end is None else end) // frame * frame
        if whole:
            yield _samples(stream.take(whole), layout)
        if end is not None or not whole:
            return
        count -= whole


def _first_metadata(
    stream: Lookahead, arrived: bytes, before: int, markers: tuple[bytes, ...]
) -> int | None:
    ends = []
    for marker in markers:
        found = -1
        while (found := arrived.find(marker, found + 1, before + 3)) >= 0:
            if _is_metadata(stream, found, 0 if marker in MAGIC else _LARGEST_MARKED_CHUNK):
                ends.append(found)
                break
    return min(ends, default=None)


def _unpadded(blocks: Iterator[Piece]) -> Iterator[Piece]:
    """Without the zeros at the end, with which recorders reserve space on a card."""
    zeros = 0
    for block in blocks:
        if isinstance(block, Gap):
            yield block
            continue
        # Zero bytes are silence in most encodings, and full scale in 8 bits.
        if not block.any() or (block == -1).all():
            zeros += len(block)
            continue
        step = BLOCK_VALUES // block.shape[1]
        for done in range(0, zeros, step):
            yield np.zeros((min(step, zeros - done), block.shape[1]), np.float32)
        zeros = 0
        yield block


def _skip_to_header(stream: Lookahead) -> bool:
    while len(arrived := stream.arrived(24)) >= 24:
        if header := _HEADER.search(arrived):
            stream.skip(header.start())
            return True
        stream.skip(len(arrived) - 11)
    return False


def _samples(data: bytes, layout: WavLayout) -> Array:
    if layout.subtype == "PCM_16":  # the usual case, and several times quicker
        integers = np.frombuffer(data, "<i2").reshape(-1, layout.channels)
        return np.asarray(np.multiply(integers, np.float32(2**-15), dtype=np.float32))
    samples: Array = soundfile.read(
        io.BytesIO(data),
        dtype="float32",
        always_2d=True,
        format="RAW",
        endian="LITTLE",
        subtype=layout.subtype,
        samplerate=layout.rate,
        channels=layout.channels,
    )[0]
    return samples
