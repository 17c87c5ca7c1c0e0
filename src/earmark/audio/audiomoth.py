"""AudioMoth's triggered recordings, where a block that states its length replaces each silence.

The block has 256 samples of 16 bits: 32 that are 1 or -1, for the bits of a count of such blocks
from the lowest up, and then zeros. It is known by that content, since files are renamed.
"""

from collections.abc import Iterator

import numpy as np

from earmark.arrays import Array
from earmark.audio.recording import Decoded, Format, Gap, Piece

_BLOCK, _BITS = 256, 32
_MAX_BLOCKS = 2**23  # no recording expands past 4 GiB
_STEP = np.float32(2**-15)
_ENDING = np.r_[np.full(9, -_STEP), np.zeros(_BLOCK - _BITS, np.float32)].tobytes()


def expanded(decoded: Decoded) -> Decoded:
    """With a gap in place of each such block."""
    held: Array = np.zeros((0, 1), np.float32)
    rate, room = 0, _MAX_BLOCKS
    for item in decoded:
        if isinstance(item, Format | Gap):
            yield from filter(len, [held])
            held = held[:0]
            if isinstance(item, Format):
                rate = item.rate * (item.channels == 1)
            yield item
        elif not (rate and (len(held) or _may_hold_a_block(item))):
            yield item
        else:
            samples, done = np.concatenate([held, item]), 0
            for first, count in _blocks(samples):
                if 0 < count <= room:
                    pieces: list[Piece] = [samples[done:first], Gap(count * _BLOCK / rate, None)]
                    yield from pieces
                    done, room = first + _BLOCK, room - count
            rest = max(done, len(samples) - _BLOCK * _may_begin_a_block(samples))
            yield samples[done:rest]
            held = samples[rest:]
    yield from filter(len, [held])


def _may_hold_a_block(samples: Array) -> bool:
    """Spares most audio the search."""
    zeros = samples[:: (_BLOCK - _BITS) // 4] == 0
    return bool((zeros[2:] & zeros[1:-1] & zeros[:-2]).any()) or _may_begin_a_block(samples)


def _may_begin_a_block(samples: Array) -> bool:
    return bool((np.abs(samples[-1:]) <= _STEP).any())


def _blocks(samples: Array) -> Iterator[tuple[int, int]]:
    """Each one's first sample, and its count."""
    content, found = samples.tobytes(), -1
    while (found := content.find(_ENDING, found + 1)) >= 0:
        first = (found + len(_ENDING)) // samples.itemsize - _BLOCK
        if first >= 0 and (np.abs(bits := samples[first : first + _BITS, 0]) == _STEP).all():
            yield first, int((bits > 0) @ 2 ** np.arange(_BITS))
