"""Whether an Ogg file's pages are all there, which its decoders do not say."""

import zlib

from earmark.audio.reading import Window

MAGIC = b"OggS"
_HEADER_BYTES = 27
_LONGEST_PAGE = 65_307
_LAST_PAGE_FLAG = 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def is_whole(file: Window) -> bool:
    """Whether the pages are numbered without a gap, up to the last, and pass their checksums."""
    offset, expected = 0, None
    while page := _page(file.at(offset, _LONGEST_PAGE)):
        number = int.from_bytes(page[18:22], "little")
        if expected not in (None, number):
            return False
        if page[5] & _LAST_PAGE_FLAG:
            return True
        offset, expected = offset + len(page), number + 1
    return False


def is_cut(file: Window) -> bool:
    """Whether the page that ends the stream is missing or damaged."""
    end = file.size
    while end and not file.at(max(0, end - _LONGEST_PAGE), _LONGEST_PAGE).strip(b"\0"):
        end = max(0, end - _LONGEST_PAGE)  # space that a recorder reserved
    tail = file.at(max(0, end - 2 * _LONGEST_PAGE), 3 * _LONGEST_PAGE)
    page = _page(tail[tail.rfind(MAGIC + b"\0") :])
    return not (page and page[5] & _LAST_PAGE_FLAG)


def _page(data: bytes) -> bytes | None:
    """The page that `data` starts with, if it is intact."""
    if len(data) < _HEADER_BYTES or not data.startswith(MAGIC):
        return None
    body = _HEADER_BYTES + data[26]
    page = data[: body + sum(data[_HEADER_BYTES:body])]
    # Ogg's checksum is zlib's with every bit order mirrored, and without its inversions.
    unsigned = (page[:22] + bytes(4) + page[26:]).translate(_MIRRORED)
    checksum = zlib.crc32(unsigned, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page if checksum.to_bytes(4).translate(_MIRRORED) == page[22:26] else None
