"""A recording heard to its end: all that is intact, at its true time, and what was not."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from typing import Literal, NamedTuple, cast

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.flatline import Flatline
from earmark.audio.recording import NO_AUDIO, Gap, Piece, Recording
from earmark.audio.stopping import Stop
from earmark.audio.stream import cut, mono_blocks, whole_blocks
from earmark.errors import EarmarkError

_LARGEST_SAMPLE = 2.0**40  # a float file may hold 32-bit integers; more is a corrupt exponent
_MERGED_SECONDS = 0.25
_MOST_NAMED = 8


class Stretch(NamedTuple):
    """Where nothing could be heard. `end` equals `start` if the loss has no known length."""

    start: float  # seconds
    end: float
    kind: Literal["damaged", "dead"]
    cause: str

    def __str__(self) -> str:
        if self.end - self.start < 0.005:
            return f"{self.cause} at {self.start:.2f} s"
        return f"{self.cause} from {self.start:.2f} to {self.end:.2f} s"


class Listening:
    """Iterate once for 16 kHz mono blocks, with zeros wherever audio is missing.

    Damage never raises. When the blocks have ended, `unheard` holds the damaged and the dead
    stretches in order, `seconds` the recording's length, and `seconds_heard` what was usable.
    """

    def __init__(
        self,
        name: str,
        recording: Recording,
        channel: int | None = None,
        stop: Stop | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        """`channel` counts from 1. `notify` marks a live stream, and is told when it goes dead."""
        if channel is not None and not 1 <= channel <= recording.channels:
            raise EarmarkError(
                f"it has no channel {channel}. Choose one from 1 to {recording.channels}."
            )
        self.name = name
        self.unheard: list[Stretch] = []
        self.seconds = self.seconds_heard = 0.0
        self._recording, self._channel = recording, channel
        self._stop, self._notify = stop or Stop(), notify
        self._flatline = Flatline(recording.eight_bit)
        self._announced: float | None = None
        self._failure: str | None = None
        self._blocks = self._listen()

    def __iter__(self) -> Iterator[Signal]:
        return self._blocks

    def fault(self, title: str) -> EarmarkError | None:
        """All that the user has to be told about this recording, if anything."""
        sentences = []
        if self.unheard:
            named = "; ".join(map(str, self.unheard[:_MOST_NAMED]))
            more = len(self.unheard) - _MOST_NAMED
            sentences.append(f"{named}; and {more} more." if more > 0 else f"{named}.")
            if self.seconds_heard:
                sentences.append(f"The {self.seconds_heard:.1f} s that are intact were used.")
            kinds = {stretch.kind for stretch in self.unheard}
            if "dead" in kinds:
                sentences.append("Check the microphone.")
            if "damaged" in kinds:
                sentences.append("Copy it again if the original is whole.")
        if self._failure:
            sentences.append(self._failure)
        return EarmarkError(f"{title}: {' '.join(sentences)}") if sentences else None

    def _listen(self) -> Iterator[Signal]:
        given = 0
        for is_gap, run in groupby(self._pieces(), lambda piece: isinstance(piece, Gap)):
            for block in self._silence(run, given) if is_gap else self._sound(run):
                given += len(block)
                yield block
        for start, end in self._flatline.dead():
            self.unheard.append(Stretch(start, end, "dead", "a dead or stuck microphone"))
            self.seconds_heard = max(0.0, round(self.seconds_heard - (end - start), 6))
        self.unheard.sort()
        if not (self.seconds or self.unheard or self._failure or self._stop.requested):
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
                    self._failure = f"stopped near {self.seconds:.0f} s. Search the rest again."
                    return
        except (EarmarkError, OSError) as error:
            yield Gap(0.0, "no more could be read")
            self._failure = f"({getattr(error, 'strerror', None) or error})"

    def _sound(self, run: Iterator[Piece]) -> Iterator[Signal]:
        recording = self._recording
        blocks = self._watched(whole_blocks(cast(Iterator[Array], run), recording.rate // 8))
        channels = 1 if self._channel else recording.channels
        return mono_blocks(replace(recording, channels=channels, pieces=blocks))

    def _watched(self, runs: Iterator[Array]) -> Iterator[Array]:
        origin, heard, samples = self.seconds, self.seconds_heard, 0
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
            self.seconds_heard = heard + samples / self._recording.rate
            yield run

    def _silence(self, run: Iterator[Piece], given: int) -> Iterator[Signal]:
        self._flatline.interrupt()
        for gap in cast(Iterator[Gap], run):
            start, self.seconds = self.seconds, self.seconds + gap.seconds
            if gap.damage:
                self._note(Stretch(start, self.seconds, "damaged", gap.damage))
        # Counted from the recording's start, so that rounding cannot add up.
        missing = round(self.seconds * SAMPLE_RATE) - given
        for done in range(0, missing, SAMPLE_RATE):
            if self._stop.requested:
                return
            yield np.zeros(min(SAMPLE_RATE, missing - done), np.float32)

    def _note(self, stretch: Stretch) -> None:
        last = self.unheard[-1] if self.unheard else None
        if last and last.cause == stretch.cause and stretch.start - last.end < _MERGED_SECONDS:
            self.unheard[-1] = last._replace(end=stretch.end)
            return
        self.unheard.append(stretch)
        if self._notify and len(self.unheard) <= _MOST_NAMED and stretch.end > stretch.start:
            self._notify(f"{stretch}.")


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
