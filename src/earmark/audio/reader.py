"""Reading a recording to its end despite damage, with every sample at its true time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Literal, NamedTuple, cast

import numpy as np

from earmark.arrays import Array, Signal
from earmark.audio.flatline import Flatline
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.audio.recording import NO_AUDIO, STALL, Gap, Piece, Recording
from earmark.audio.stopping import Stop
from earmark.audio.stream import cut, mono_blocks, whole_blocks
from earmark.errors import EarmarkError

_LARGEST_SAMPLE = 2.0**40  # a float file may hold 32-bit integers; more is a corrupt exponent
_MERGED_SECONDS = 0.25
_MAX_NAMED = 8
STALL_SECONDS = 3
_STALLED = np.zeros(0, np.float32)  # stands among the blocks where a stream stalled


class Dropout(NamedTuple):
    """A span without usable audio. `end` equals `start` if the loss has no known length."""

    start: float  # seconds
    end: float
    kind: Literal["damaged", "dead"]
    cause: str

    def __str__(self) -> str:
        if self.end - self.start < 0.005:
            return f"{self.cause} at {self.start:.2f} s"
        return f"{self.cause} from {self.start:.2f} to {self.end:.2f} s"


class RecordingReader:
    """Iterate once for mono blocks as `hearing` has them, with zeros wherever audio is missing.

    Damage never raises. When the blocks have ended, `dropouts` holds the damaged and the dead
    spans in order, `seconds` the recording's length, and `usable_seconds` that less the dropouts.
    """

    def __init__(
        self,
        name: str,
        recording: Recording,
        channel: int | None = None,
        stop: Stop | None = None,
        notify: Callable[[str], None] | None = None,
        hearing: Hearing = SPEECH_BAND,
    ) -> None:
        """`channel` counts from 1. `notify` marks a live stream, and is told when it goes dead."""
        if channel is not None and not 1 <= channel <= recording.channels:
            raise EarmarkError(
                f"it has no channel {channel}. Choose one from 1 to {recording.channels}."
            )
        hearing.require(recording.rate)
        self.name, self._rate = name, hearing.rate
        self.dropouts: list[Dropout] = []
        self.seconds = self.usable_seconds = 0.0
        self.stalled = False
        self._recording, self._channel = recording, channel
        self._stop, self._notify = stop or Stop(), notify
        self._flatline = Flatline(recording.eight_bit)
        self._announced: float | None = None
        self._failure: str | None = None
        self._blocks = self._read()

    def __iter__(self) -> Iterator[Signal]:
        return self._blocks

    def until_stall(self) -> Iterator[Signal]:
        """The next blocks. `stalled` then says whether more may come."""
        self.stalled = False
        for block in self._blocks:
            if block is _STALLED:
                self.stalled = True
                return
            yield block

    def error(self, title: str) -> EarmarkError | None:
        """All that the user has to be told about this recording, if anything."""
        sentences = []
        if self.dropouts:
            named = "; ".join(map(str, self.dropouts[:_MAX_NAMED]))
            more = len(self.dropouts) - _MAX_NAMED
            sentences.append(f"{named}; and {more} more." if more > 0 else f"{named}.")
            if self.usable_seconds:
                sentences.append(f"The {self.usable_seconds:.1f} s that are intact were used.")
            kinds = {dropout.kind for dropout in self.dropouts}
            if "dead" in kinds:
                sentences.append("Check the microphone.")
            if "damaged" in kinds:
                sentences.append("Copy it again if the original is whole.")
        if self._failure:
            sentences.append(self._failure)
        return EarmarkError(f"{title}: {' '.join(sentences)}") if sentences else None

    def _read(self) -> Iterator[Signal]:
        delivered = 0
        for is_gap, run in groupby(self._pieces(), lambda piece: isinstance(piece, Gap)):
            for block in self._silence(run, delivered) if is_gap else self._samples(run):
                delivered += len(block)
                yield block
        for start, end in self._flatline.dead():
            self.dropouts.append(Dropout(start, end, "dead", "a dead or stuck microphone"))
            self.usable_seconds = max(0.0, round(self.usable_seconds - (end - start), 6))
        self.dropouts.sort()
        if not (self.seconds or self.dropouts or self._failure or self._stop.requested):
            self._failure = NO_AUDIO

    def _pieces(self) -> Iterator[Piece]:
        try:
            for piece in self._recording.pieces:
                if isinstance(piece, Gap):
                    if not (self._notify and self._stop.requested):  # stopping cuts a stream short
                        yield piece
                elif len(piece):
                    if self._channel:
                        piece = np.ascontiguousarray(piece[:, self._channel - 1, None])
                    yield from _without_invalid_samples(piece, self._recording.rate)
                if self._stop.requested and not self._notify:
                    self._stop.cut_short = True
                    self._failure = f"stopped near {self.seconds:.0f} s. Search the rest again."
                    return
        except (EarmarkError, OSError) as cause:
            yield Gap(0.0, "no more could be read")
            self._failure = f"({getattr(cause, 'strerror', None) or cause})"

    def _samples(self, run: Iterator[Piece]) -> Iterator[Signal]:
        recording = self._recording
        blocks = self._watched(whole_blocks(cast(Iterator[Array], run), recording.rate // 8))
        channels = 1 if self._channel else recording.channels
        return mono_blocks(replace(recording, channels=channels, pieces=blocks), rate=self._rate)

    def _watched(self, runs: Iterator[Array]) -> Iterator[Array]:
        origin, usable_before, samples = self.seconds, self.usable_seconds, 0
        for run in runs:
            for block in cut(run, self._recording.rate // 8):
                start, samples = self.seconds, samples + len(block)
                self.seconds = origin + samples / self._recording.rate
                self._flatline.add(block, start, self.seconds)
                if self._notify and (since := self._flatline.suspect_since()) != self._announced:
                    self._announced = since
                    self._notify(
                        f"the signal is back at {start:.0f} s."
                        if since is None
                        else f"no signal since {since:.0f} s. Is the microphone dead or muted?"
                    )
            self.usable_seconds = usable_before + samples / self._recording.rate
            yield run

    def _silence(self, run: Iterator[Piece], delivered: int) -> Iterator[Signal]:
        self._flatline.interrupt()
        for gap in cast(Iterator[Gap], run):
            start, self.seconds = self.seconds, self.seconds + gap.seconds
            if gap.damage:
                self._note(Dropout(start, self.seconds, "damaged", gap.damage))
            else:  # a triggered recorder was listening all along
                self.usable_seconds += gap.seconds
            if gap is STALL and self._notify:
                self._notify(f"the stream stalled at {start:.1f} s. Waiting for more.")
                yield _STALLED
        # Counted from the recording's start, so that rounding cannot add up.
        missing = round(self.seconds * self._rate) - delivered
        for done in range(0, missing, self._rate):
            if self._stop.requested:
                return
            yield np.zeros(min(self._rate, missing - done), np.float32)

    def _note(self, dropout: Dropout) -> None:
        last = self.dropouts[-1] if self.dropouts else None
        if last and last.cause == dropout.cause and dropout.start - last.end < _MERGED_SECONDS:
            self.dropouts[-1] = last._replace(end=dropout.end)
            return
        self.dropouts.append(dropout)
        if self._notify and len(self.dropouts) <= _MAX_NAMED and dropout.end > dropout.start:
            self._notify(f"{dropout}.")


def _without_invalid_samples(block: Array, rate: int) -> Iterator[Piece]:
    """Invalid samples that lie close together become one gap, since all between is suspect."""
    if block.min() > -_LARGEST_SAMPLE and block.max() < _LARGEST_SAMPLE:  # false for NaN
        yield block
        return
    invalid = np.flatnonzero(~(np.abs(block) < _LARGEST_SAMPLE).all(axis=1))
    breaks = np.flatnonzero(np.diff(invalid) > rate // 20)
    done = 0
    for first, last in zip(
        chain(invalid[:1], invalid[breaks + 1]), chain(invalid[breaks], invalid[-1:]), strict=True
    ):
        if first > done:
            yield block[done:first]
        done = int(last) + 1
        yield Gap(float(done - first) / rate, "NaN or infinite samples")
    if done < len(block):
        yield block[done:]
