"""What a page needs to know of a search: every event's time, and the sound of a bounded few."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.clock import Clock
from earmark.audio.reader import Dropout, RecordingReader
from earmark.corpus.verdicts import fingerprint
from earmark.detection.events import Event
from earmark.model.model import Model
from earmark.review.excerpts import LONGEST_SECONDS, Excerpt, Excerpts
from earmark.review.shortlist import Shortlist

MAX_EVENTS, MAX_NEAR_MISSES = 500, 100
_NEAR_MISS_FRACTION = 0.5  # of the threshold, from which a candidate is a near miss
_MAX_ERRORS = 50


@dataclass
class SearchedRecording:
    """One recording."""

    number: int
    name: str
    file: Path | None  # None if a list of verdicts could not lead back to it
    fingerprint: str
    start: datetime | None = None
    seconds: float = 0.0
    usable_seconds: float = 0.0
    dropouts: list[Dropout] = field(default_factory=list)
    onsets: dict[str, "array[float]"] = field(
        default_factory=lambda: defaultdict(lambda: array("d"))
    )


@dataclass(frozen=True)
class Card:
    """An event or a near miss that the page shows."""

    recording: SearchedRecording
    onset: float  # seconds into the recording
    offset: float
    label: str
    score: float
    margin: float  # over the threshold; a near miss's is negative
    time: datetime | None
    sound: Path  # its excerpt's samples, which wait on disk
    sound_start: float
    sound_end: float

    @property
    def judged_span(self) -> tuple[float, float]:
        """The start and end of what the page plays, which is all that a verdict covers."""
        start = max(self.onset, self.sound_start)
        return start, min(self.offset, start + LONGEST_SECONDS, self.sound_end)


class Review:
    def __init__(self, model: Model, merge_gap: float | None, scratch: Path) -> None:
        self.model, self.merge_gap = model, merge_gap
        self.recordings: list[SearchedRecording] = []
        self.events: Shortlist[Card] = Shortlist(MAX_EVENTS)
        self.near_misses: Shortlist[Card] = Shortlist(MAX_NEAR_MISSES)
        self.events_seen = 0  # before any are joined into bouts
        self.near_misses_seen: Counter[str] = Counter()
        self.errors: list[str] = []
        self.errors_seen = 0
        self._sounds = (scratch / f"{number}.npy" for number in count())
        self._end_recording: Callable[[], None] = lambda: None

    def note_error(self, message: str) -> None:
        self.errors_seen += 1
        self.errors += [message] * (len(self.errors) < _MAX_ERRORS)

    def search(
        self,
        name: str,
        file: Path | None,
        reader: RecordingReader,
        clock: Clock,
        blocks: Iterable[Signal],
    ) -> Iterator[Event]:
        """The events of `Model.detect`, noted as they pass."""
        recording = SearchedRecording(len(self.recordings), name, *_traceable(file))
        self.recordings.append(recording)
        excerpts = Excerpts()

        def end_recording() -> None:
            excerpts.finish()
            recording.start, recording.dropouts = clock.start, reader.dropouts
            recording.seconds, recording.usable_seconds = reader.seconds, reader.usable_seconds

        def candidates() -> Iterator[Event | float]:
            for one in self.model.finder.search(self.model, excerpts.tap(blocks)):
                if isinstance(one, Event) and self._is_event_or_near_miss(one):
                    keep = partial(self._keep, recording, one, clock.at(one.onset))
                    excerpts.request(one.onset, one.offset, keep)
                yield one

        self._end_recording = end_recording
        for event in self.model.reported(candidates(), self.merge_gap):
            recording.onsets[event.label].append(event.onset)
            yield event
        self.finish()

    def finish(self) -> None:
        """Record the current recording's length and dropouts, however far its search got."""
        self._end_recording()

    def _is_event_or_near_miss(self, event: Event) -> bool:
        return event.score >= _NEAR_MISS_FRACTION * self.model.threshold(event.label)

    def _keep(
        self, recording: SearchedRecording, event: Event, time: datetime | None, excerpt: Excerpt
    ) -> None:
        margin = event.score - self.model.threshold(event.label)
        self.events_seen += margin >= 0
        self.near_misses_seen[event.label] += margin < 0
        card = Card(
            *(recording, event.onset, event.offset, event.label, event.score, margin, time),
            sound=next(self._sounds),
            sound_start=excerpt.start,
            sound_end=excerpt.start + len(excerpt.signal) / SAMPLE_RATE,
        )
        shortlist = self.events if margin >= 0 else self.near_misses
        with suppress(OSError):  # a full disk costs the card, and not the search
            np.save(card.sound, excerpt.signal)
            if dropped := shortlist.add(card, card.label, -abs(margin)):
                dropped.sound.unlink()


def _traceable(file: Path | None) -> tuple[Path | None, str]:
    """Its absolute path and its fingerprint, if it can be found again through a browser's CSV."""
    path = str(file.resolve()) if file and file.is_file() else ""
    if path and path.isprintable() and path == path.strip() and "\\" not in path:
        with suppress(OSError):
            return Path(path), fingerprint(Path(path))
    return None, ""
