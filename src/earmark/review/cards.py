"""What a page needs to know of a search: every event's time, and a bounded few to listen to."""

import hashlib
import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path

from earmark.audio.reader import Dropout
from earmark.detection.finder import Event
from earmark.errors import EarmarkError
from earmark.search import Began, Candidate, Ended, Finding

MAX_EVENTS, MAX_NEAR_MISSES = 500, 100
SAMPLE, _MAX_SAMPLED = 50, 500  # events of each class, and of all
_NEAR_MISS_FRACTION = 0.5  # of the threshold, from which a candidate is a near miss
_FEWEST_CARDS = 20  # the best of the rest make up this number, however low they score
_MAX_ERRORS = 50


@dataclass(eq=False)
class SearchedRecording:
    number: int
    name: str
    file: Path | None
    start: datetime | None = None
    seconds: float = 0.0
    usable_seconds: float = 0.0
    dropouts: list[Dropout] = field(default_factory=list)
    onsets: dict[str, array[float]] = field(default_factory=lambda: defaultdict(lambda: array("d")))
    site: str = ""

    @property
    def events(self) -> int:
        return sum(map(len, self.onsets.values()))

    @property
    def dead_seconds(self) -> float:
        return sum(one.end - one.start for one in self.dropouts if one.kind == "dead")


@dataclass(eq=False)
class Card:
    """An event or a near miss that the page may show."""

    recording: SearchedRecording
    onset: float  # seconds into the recording
    offset: float
    label: str
    score: float
    margin: float  # over the threshold; a near miss's is negative
    time: datetime | None
    shortlists: int = 0  # that hold it

    @property
    def lot(self) -> int:
        """A random number that stays the same when other recordings come, or this one moves."""
        identity = f"{Path(self.recording.name).name} {self.onset:.5f} {self.label!r}"
        return int.from_bytes(hashlib.sha256(identity.encode(errors="replace")).digest()[:8])


class Review:
    def __init__(self, classes: Sequence[str]) -> None:
        self.recordings: list[SearchedRecording] = []
        self.events: Shortlist[Card] = Shortlist(MAX_EVENTS)
        self.near_misses: Shortlist[Card] = Shortlist(MAX_NEAR_MISSES)
        self._weak: Shortlist[Card] = Shortlist(_FEWEST_CARDS)
        size = min(SAMPLE, _MAX_SAMPLED // len(classes))
        self._samples = {label: Shortlist[Card](size) for label in classes}
        self.events_seen = 0  # before any are joined into bouts
        self.near_misses_seen: Counter[str] = Counter()
        self.errors: list[str] = []
        self.errors_seen = 0

    def add(self, finding: Finding) -> Card | None:
        """The new card, if it is one to show so far."""
        match finding:
            case EarmarkError():
                self.errors_seen += 1
                self.errors += [str(finding)] * (len(self.errors) < _MAX_ERRORS)
            case Began(_, title, file, start):
                self.recordings.append(SearchedRecording(len(self.recordings), title, file, start))
            case Candidate():
                return self._offered(finding)
            case Event():
                self.recordings[-1].onsets[finding.label].append(finding.onset)
            case Ended():
                vars(self.recordings[-1]).update(finding._asdict())
        return None

    def cards(self) -> list[Card]:
        """All that the page shows, in order of time."""
        cards = {*self.events, *self.near_misses, *self.best_of_the_rest(), *self.sample()}
        return sorted(cards, key=_in_time)

    def sample(self) -> list[Card]:
        """Each event of a class is as likely as any other to be in it, and to come first."""
        drawn = (*sample for sample in self._samples.values())
        return sorted(drawn, key=lambda card: (-card.lot, card.recording.number))

    def best_of_the_rest(self) -> list[Card]:
        """So that even a detector that is sure of nothing starts a round of verdicts."""
        return sorted(self._weak, key=lambda card: -card.margin)[: max(0, self._room())]

    def _room(self) -> int:
        return _FEWEST_CARDS - len(self.events) - len(self.near_misses)

    def _offered(self, candidate: Candidate) -> Card | None:
        event, margin = candidate
        is_near = event.score >= _NEAR_MISS_FRACTION * (event.score - margin)
        if not is_near and self._room() <= 0:
            return None
        self.events_seen += margin >= 0
        self.near_misses_seen[event.label] += margin < 0 and is_near
        times = event.onset, event.offset
        card = Card(self.recordings[-1], *times, event.label, event.score, margin, event.time)
        ranks: list[tuple[Shortlist[Card], float]] = (
            [(self.events, -margin), (self._samples[card.label], card.lot)]
            if margin >= 0
            else [(self.near_misses if is_near else self._weak, margin)]
        )
        for shortlist, rank in ranks:
            card.shortlists += 1
            if dropped := shortlist.add(card, card.label, rank):
                dropped.shortlists -= 1
        return card if card.shortlists else None


def _in_time(card: Card) -> tuple[float, int, float, str]:
    moment = card.time.timestamp() if card.time else float("inf")
    return moment, card.recording.number, card.onset, card.label


class Shortlist[Item]:
    """Keeps the highest ranks. The fullest class gives way, so a common one hides no rare one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._heaps: dict[str, list[tuple[float, int, Item]]] = defaultdict(list)
        self._numbers = count()

    def __len__(self) -> int:
        return sum(map(len, self._heaps.values()))

    def __iter__(self) -> Iterator[Item]:
        return (item for heap in self._heaps.values() for *_, item in heap)

    def add(self, item: Item, label: str, rank: float) -> Item | None:
        """Return the item that no longer fits, which may be this one."""
        heapq.heappush(self._heaps[label], (rank, -next(self._numbers), item))
        if len(self) <= self._most:
            return None
        fullest = max(filter(None, self._heaps.values()), key=lambda own: (len(own), -own[0][0]))
        return heapq.heappop(fullest)[-1]
