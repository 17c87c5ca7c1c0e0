"""What a page needs to know of a search: every event's time, and the sound of a bounded few."""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.hearing import Hearing
from earmark.audio.reader import Dropout
from earmark.audio.stream import Recent
from earmark.corpus.verdicts import LONGEST_SECONDS, fingerprint
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.search import Began, Candidate, Ended, Finding, Sound

MAX_EVENTS, MAX_NEAR_MISSES = 500, 100
_NEAR_MISS_FRACTION = 0.5  # of the threshold, from which a candidate is a near miss
_FEWEST_CARDS = 20  # the best of the rest make up this number, however low they score
_MAX_ERRORS = 50

_CONTEXT_SECONDS = 0.5  # as heard, like the next
_REMEMBERED_SECONDS = 90  # finders report an event up to about a minute after its onset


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
    onsets: dict[str, array[float]] = field(default_factory=lambda: defaultdict(lambda: array("d")))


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
    slowdown: float

    @property
    def judged_span(self) -> tuple[float, float]:
        """The start and end of what the page plays, which is all that a verdict covers."""
        start = max(self.onset, self.sound_start)
        return start, min(self.offset, start + LONGEST_SECONDS / self.slowdown, self.sound_end)


class Review:
    def __init__(self, scratch: Path, hearing: Hearing) -> None:
        self._rate, self._slowdown = hearing.rate, hearing.slowdown
        self.recordings: list[SearchedRecording] = []
        self.events: Shortlist[Card] = Shortlist(MAX_EVENTS)
        self.near_misses: Shortlist[Card] = Shortlist(MAX_NEAR_MISSES)
        self._weak: Shortlist[Card] = Shortlist(_FEWEST_CARDS)
        self.events_seen = 0  # before any are joined into bouts
        self.near_misses_seen: Counter[str] = Counter()
        self.errors: list[str] = []
        self.errors_seen = 0
        self._sounds = (scratch / f"{number}.npy" for number in count())
        self._recent = Recent(_REMEMBERED_SECONDS * SAMPLE_RATE)
        self._waiting: list[Candidate] = []  # for the sound after them

    def add(self, finding: Finding) -> None:
        match finding:
            case EarmarkError():
                self.errors_seen += 1
                self.errors += [str(finding)] * (len(self.errors) < _MAX_ERRORS)
            case Began(_, title, file, start):
                number = len(self.recordings)
                self.recordings.append(SearchedRecording(number, title, *_traceable(file), start))
                self._recent = Recent(_REMEMBERED_SECONDS * SAMPLE_RATE)
            case Sound(signal):
                self._recent.append(signal)
                recording = self.recordings[-1]
                recording.seconds = recording.usable_seconds = self._recent.count / self._rate
                self.make_cards(until=recording.seconds)
            case Candidate():
                if self._is_near(finding) or self._room() > 0:
                    self._waiting.append(finding)
            case Event():
                self.recordings[-1].onsets[finding.label].append(finding.onset)
            case Ended():
                self.make_cards()
                vars(self.recordings[-1]).update(finding._asdict())

    def make_cards(self, until: float = np.inf) -> None:
        """Of the waiting candidates whose excerpts end by then."""
        waiting, self._waiting = self._waiting, []
        oldest = self._recent.first / self._rate
        context, longest = _CONTEXT_SECONDS / self._slowdown, LONGEST_SECONDS / self._slowdown
        for one in waiting:
            start = max(one.event.onset - context, oldest)
            end = min(one.event.offset, max(one.event.onset, oldest) + longest)
            if (end := end + context) > until:
                self._waiting.append(one)
                continue
            first = round(start * self._rate)
            if len(signal := self._recent.between(first, round(end * self._rate))):
                self._keep(one, first / self._rate, signal)

    def best_of_the_rest(self) -> list[Card]:
        """So that even a detector that is sure of nothing starts a round of verdicts."""
        return sorted(self._weak, key=lambda card: -card.margin)[: max(0, self._room())]

    def _room(self) -> int:
        return _FEWEST_CARDS - len(self.events) - len(self.near_misses)

    def _is_near(self, candidate: Candidate) -> bool:
        score = candidate.event.score
        return score >= _NEAR_MISS_FRACTION * (score - candidate.margin)

    def _keep(self, candidate: Candidate, start: float, signal: Signal) -> None:
        event, margin = candidate
        self.events_seen += margin >= 0
        self.near_misses_seen[event.label] += margin < 0 and self._is_near(candidate)
        card = Card(
            *(self.recordings[-1], event.onset, event.offset, event.label, event.score),
            margin=margin,
            time=event.time,
            sound=next(self._sounds),
            sound_start=start,
            sound_end=start + len(signal) / self._rate,
            slowdown=self._slowdown,
        )
        missed = self.near_misses if self._is_near(candidate) else self._weak
        shortlist = self.events if margin >= 0 else missed
        with suppress(OSError):  # a full disk costs the card, and not the search
            np.save(card.sound, signal)
            if dropped := shortlist.add(card, card.label, -abs(margin)):
                dropped.sound.unlink()


def _traceable(file: Path | None) -> tuple[Path | None, str]:
    """Its absolute path and its fingerprint, if it can be found again through a browser's CSV."""
    path = str(file.resolve()) if file and file.is_file() else ""
    if path and path.isprintable() and path == path.strip() and "\\" not in path:
        with suppress(OSError):
            return Path(path), fingerprint(Path(path))
    return None, ""


class Shortlist[Item]:
    """Keeps the most doubtful. The fullest class gives way, so a common one hides no rare one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._heaps: dict[str, list[tuple[float, int, Item]]] = defaultdict(list)
        self._numbers = count()

    def __len__(self) -> int:
        return sum(map(len, self._heaps.values()))

    def __iter__(self) -> Iterator[Item]:
        return (item for heap in self._heaps.values() for *_, item in heap)

    def add(self, item: Item, label: str, doubt: float) -> Item | None:
        """Return the item that no longer fits, which may be this one."""
        heapq.heappush(self._heaps[label], (doubt, -next(self._numbers), item))
        if len(self) <= self._most:
            return None
        fullest = max(filter(None, self._heaps.values()), key=lambda own: (len(own), -own[0][0]))
        return heapq.heappop(fullest)[-1]
