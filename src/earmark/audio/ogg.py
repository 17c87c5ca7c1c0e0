"""Whether an Ogg file is whole. libsndfile closes up a gap in one without a word."""

import zlib
from collections.abc import Callable, Iterator

from earmark.audio.byte_streams import Window

MAGIC = b"OggS"
_HEADER_BYTES = 27
_LONGEST_PAGE = 65_307
_CONTINUED_FLAG, _LAST_PAGE_FLAG = 1, 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MAX_MISSING_SAMPLES = 4096  # Vorbis blocks overlap, so a count of them is not exact
# Samples in a frame, by the first five bits of its packet (RFC 6716, section 3.1).
_OPUS_FRAMES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


def is_whole(file: Window) -> bool:
    """Whether it is Vorbis or Opus in intact pages, which hold as much sound as they state."""
    page = _page(file, 0)
    if not page or not (samples_in := _packet_measure(page[_HEADER_BYTES + page[26] :])):
        return False
    offset, held, start = 0, 0, None
    while not page[5] & _LAST_PAGE_FLAG:
        offset, number = offset + len(page), int.from_bytes(page[18:22], "little")
        if not (page := _page(file, offset)) or int.from_bytes(page[18:22], "little") != number + 1:
            return False
        stated = int.from_bytes(page[6:14], "little", signed=True)
        held += sum(map(samples_in, _packet_heads(page)))
        if stated > 0:  # not a page of headers, nor one in the middle of a packet
            start = stated - held if start is None else start
            if stated - held - start > _MAX_MISSING_SAMPLES:
                return False
    return True


def is_cut(file: Window) -> bool:
    """Whether the page that ends the stream is missing or damaged."""
    end = file.size
    while end and not file.at(max(0, end - _LONGEST_PAGE), _LONGEST_PAGE).strip(b"\0"):
        end = max(0, end - _LONGEST_PAGE)  # space that a recorder reserved
    start = max(0, end - 2 * _LONGEST_PAGE)
    last = file.at(start, 2 * _LONGEST_PAGE).rfind(MAGIC + b"\0")
    page = _page(file, start + max(0, last))
    return not (page and page[5] & _LAST_PAGE_FLAG)


def _page(file: Window, offset: int) -> bytes | None:
    """The page at `offset`, if it is intact."""
    head = file.at(offset, _HEADER_BYTES + 255)
    if len(head) < _HEADER_BYTES or not head.startswith(MAGIC):
        return None
    body = _HEADER_BYTES + head[26]
    page = file.at(offset, body + sum(head[_HEADER_BYTES:body]))
    # Ogg's checksum is zlib's with every bit order mirrored, and without its inversions.
    unsigned = (page[:22] + bytes(4) + page[26:]).translate(_MIRRORED)
    checksum = zlib.crc32(unsigned, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page if checksum.to_bytes(4).translate(_MIRRORED) == page[22:26] else None


def _packet_heads(page: bytes) -> Iterator[bytes]:
    """The first two bytes of each packet that starts in this page."""
    offset = _HEADER_BYTES + page[26]
    starts = not page[5] & _CONTINUED_FLAG
    for size in page[_HEADER_BYTES:offset]:
        if starts and size:
            yield page[offset : offset + 2]
        offset, starts = offset + size, size < 255


def _packet_measure(header: bytes) -> Callable[[bytes], int] | None:
    """How to tell a packet's samples from its head, for the codec with this first header."""
    if header.startswith(b"\1vorbis") and len(header) > 28:
        # Encoders use mode 0 for short blocks and mode 1 for long. Any other choice looks like a
        # gap here, and FFmpeg then finds that there is none.
        halves = (2 ** (header[28] & 15) // 2, 2 ** (header[28] >> 4) // 2)
        return lambda head: halves[head[0] >> 1 & 1]
    if header.startswith(b"OpusHead"):
        return lambda head: _OPUS_FRAMES[head[0] >> 3] * (1, 2, 2, head[-1] & 63)[head[0] & 3]
    return None
