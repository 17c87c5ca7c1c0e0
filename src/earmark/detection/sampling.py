"""A reservoir sample of the sounds in unlabelled recordings, however long they are."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.levels import as_clip
from earmark.seeds import generator
lazy from earmark.audio.stream import regroup  # jobs that only score load no decoder
lazy from earmark.detection.energy import segments

_PIECE_SECONDS = 5
_LONGEST_CLIP_SECONDS = 20
_MAX_PIECES = 1000


def sample_sounds(recordings: Iterable[Iterable[Signal]], events_only: bool) -> list[Signal]:
    """Short recordings whole; long ones as what rises above their floor, or in even pieces."""
    rng, kept = generator("adaptation sample"), []
    pieces = (piece for blocks in recordings for piece in _pieces(blocks, events_only))
    for count, piece in enumerate(piece for piece in pieces if np.ptp(piece)):
        if count < _MAX_PIECES:
            kept.append(as_clip(piece))
        elif (place := rng.integers(count + 1)) < _MAX_PIECES:
            kept[place] = as_clip(piece)
    return [kept[index] for index in rng.permutation(len(kept))]


def _pieces(blocks: Iterable[Signal], events_only: bool) -> Iterator[Signal]:
    blocks = regroup(blocks, _LONGEST_CLIP_SECONDS * SAMPLE_RATE)
    first = next(blocks, np.zeros(1, np.float32))
    if len(first) < _LONGEST_CLIP_SECONDS * SAMPLE_RATE:
        yield first.astype(np.float32)
    elif events_only:
        yield from (segment.signal for segment in segments(chain([first], blocks)))
    else:
        pieces = regroup(chain([first], blocks), _PIECE_SECONDS * SAMPLE_RATE)
        yield from (piece.astype(np.float32) for piece in pieces)
