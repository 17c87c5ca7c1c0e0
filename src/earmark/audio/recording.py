"""What every decoder yields, and the recording that is made of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy import soxr

from earmark.arrays import Array
from earmark.errors import EarmarkError

MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 4_000, 768_000
BLOCK_VALUES = 2**19
NO_AUDIO = "it holds no audio. Record or export it again."


@dataclass(frozen=True)
class Format:
    """Announces the blocks that follow."""

    rate: int
    channels: int
    eight_bit: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise EarmarkError(
                f"it has {self.channels} channels; the limit is {MAX_CHANNELS}. Mix it down."
            )
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise EarmarkError(
                f"its sample rate, {self.rate} Hz, is outside {MIN_RATE} to {MAX_RATE} Hz. "
                "Resample it."
            )


@dataclass(frozen=True)
class Gap:
    """Time that passes without samples."""

    seconds: float  # 0 where the length cannot be known
    damage: str | None  # None where nothing was lost, as before a video's sound track starts


CUT = Gap(0.0, "truncated before its stated end")
STALL = Gap(0.0, None)  # a live stream has stopped coming, for now
UNDECODABLE = "damaged data"

type Piece = Array | Gap  # a block is float32, shaped (samples, channels)
type Decoded = Iterator[Format | Piece]  # starts with a Format


@dataclass(frozen=True)
class Recording:
    """Audio as it was saved, to be read once: by `pieces`, damage and all, or by `blocks`."""

    rate: int
    channels: int
    pieces: Iterator[Piece]
    eight_bit: bool = False

    @property
    def blocks(self) -> Iterator[Array]:
        """The samples of a recording that has to be whole. Damage raises EarmarkError."""
        samples = 0
        for piece in self.pieces:
            if not isinstance(piece, Gap):
                samples += len(piece)
                yield piece
            elif piece.damage:
                raise EarmarkError(
                    f"it is not whole: {piece.damage} at {samples / self.rate:.2f} s. "
                    "Copy or export it again."
                )
            else:
                missing, step = round(piece.seconds * self.rate), BLOCK_VALUES // self.channels
                samples += missing
                for done in range(0, missing, step):
                    yield np.zeros((min(step, missing - done), self.channels), np.float32)


def assemble(decoded: Decoded) -> Recording:
    """One recording, in the format of its first part."""
    first = next(decoded)
    assert isinstance(first, Format)
    return Recording(first.rate, first.channels, _converted(decoded, first), first.eight_bit)


def _converted(decoded: Decoded, wanted: Format) -> Iterator[Piece]:
    rate, resampler = wanted.rate, None
    nothing = np.zeros((0, wanted.channels), np.float32)
    for item in decoded:
        if isinstance(item, Format | Gap):
            if resampler:
                yield resampler.resample_chunk(nothing, last=True)
                resampler = None
            if isinstance(item, Gap):
                yield item
            else:
                rate = item.rate
            continue
        if item.shape[1] != wanted.channels:
            item = item.mean(axis=1, keepdims=True).repeat(wanted.channels, axis=1)
        if rate != wanted.rate:
            resampler = resampler or soxr.ResampleStream(rate, wanted.rate, wanted.channels)
            item = resampler.resample_chunk(item)
        yield item
    if resampler:
        yield resampler.resample_chunk(nothing, last=True)
