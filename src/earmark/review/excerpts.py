"""The sound of each card: kept as a search passes it, or read from its recording afterwards."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.decode import from_array
from earmark.audio.hearing import Hearing
from earmark.audio.reader import RecordingReader
from earmark.audio.recording import Recording
from earmark.audio.stream import Recent, pieces_of
from earmark.corpus.annotations import file_blocks
from earmark.corpus.verdicts import LONGEST_SECONDS
from earmark.review.cards import Card
from earmark.search import Began, Ended, Finding, Sound

_CONTEXT_SECONDS = 0.5  # as heard, like the next
_REMEMBERED_SECONDS = 90  # finders report an event up to about a minute after its onset
_SAME_LENGTH_SECONDS = 0.002


class Excerpt(NamedTuple):
    start: float  # seconds into the recording
    signal: Signal


def window(card: Card, hearing: Hearing, earliest: float = 0.0) -> tuple[float, float]:
    """The seconds that a card plays, where the audio before `earliest` is gone."""
    context, longest = _CONTEXT_SECONDS / hearing.slowdown, LONGEST_SECONDS / hearing.slowdown
    end = min(card.offset, max(card.onset, earliest) + longest)
    return max(card.onset - context, earliest), end + context


class PassingExcerpts:
    """They wait on disk, for as long as their cards are on a shortlist."""

    def __init__(self, scratch: Path, hearing: Hearing) -> None:
        self._hearing = hearing
        self._names = (scratch / f"{number}.npy" for number in count())
        self._recent = Recent(_REMEMBERED_SECONDS * SAMPLE_RATE)
        self._waiting: list[Card] = []  # for the sound after them
        self._kept: dict[Card, tuple[float, Path]] = {}

    @property
    def seconds(self) -> float:
        """Of the present recording, so far."""
        return self._recent.count / self._hearing.rate

    def add(self, finding: Finding, card: Card | None) -> None:
        self._waiting += filter(None, [card])
        match finding:
            case Began():
                self._recent = Recent(_REMEMBERED_SECONDS * SAMPLE_RATE)
            case Sound(signal):
                self._recent.append(signal)
                self.cut(until=self.seconds)
            case Ended():
                self.cut()

    def cut(self, until: float = np.inf) -> None:
        """Those of the waiting cards that end by then."""
        waiting, self._waiting, rate = self._waiting, [], self._hearing.rate
        for card in waiting:
            start, end = window(card, self._hearing, self._recent.first / rate)
            if end > until:
                self._waiting.append(card)
            elif len(signal := self._recent.between(round(start * rate), round(end * rate))):
                for dropped in [one for one in self._kept if not one.shortlists]:
                    self._kept.pop(dropped)[1].unlink()
                with suppress(OSError):  # a full disk costs the card, and not the search
                    np.save(file := next(self._names), signal)
                    self._kept[card] = start, file

    def of(self, card: Card) -> Excerpt | None:
        kept = self._kept.get(card)
        return kept and Excerpt(kept[0], np.load(kept[1]))


def read_excerpts(cards: Sequence[Card], hearing: Hearing) -> Iterator[tuple[int, Excerpt]]:
    """For cards of one file, by their indices."""
    recording, windows = cards[0].recording, [window(card, hearing) for card in cards]
    assert recording.file
    pieces: Iterable[tuple[int, Iterable[Signal]]]
    if not recording.dropouts and (parts := _sought(recording.file, recording.seconds, windows)):
        pieces = enumerate(RecordingReader("", part, hearing=hearing) for part in parts)
    else:
        spans = (np.array(windows) * hearing.rate).round().tolist()
        pieces = pieces_of(file_blocks(recording.file, hearing), spans)
    for index, own in pieces:
        if blocks := list(own):
            yield index, Excerpt(windows[index][0], np.concatenate(blocks))


def _sought(file: Path, seconds: float, windows: Sequence[tuple[float, float]]) -> list[Recording]:
    """Each window, without decoding all that lies before it; or none.

    That takes libsndfile, whose times are the search's if it finds the same length.
    """
    with suppress(soundfile.SoundFileError), soundfile.SoundFile(os.fsencode(file)) as sound:
        parts, rate = [], sound.samplerate
        if abs(sound.frames / rate - seconds) < _SAME_LENGTH_SECONDS:
            for start, end in windows:
                sound.seek(round(start * rate))
                parts.append(from_array(sound.read(round((end - start) * rate), "float32"), rate))
        return parts
    return []
