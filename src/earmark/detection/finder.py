"""What every finder is, from a stream to scored events; and the finders by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Protocol

from earmark.arrays import Array, Signal
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.methods.dataset import Clips, Dataset
from earmark.parallel import ONE_CORE, Cores
from earmark.registry import Registry
from earmark.scoring.matching import Matching

MIN_EFFORT, MAX_EFFORT = 0.01, 20
_FIRST_GLIMPSE_SECONDS, _GLIMPSE_SECONDS = 0.76, 0.5
GLIMPSED_WITHIN_SECONDS = 2.0  # by which a sound that goes on has had a glimpse, despite dips

type Progress = Callable[[int, int], None]  # steps done, and steps in all

FINDERS: Registry[Finder] = Registry(
    "finder",
    {
        "network": "earmark.detection.network.two_stages:Network",
        "energy": "earmark.detection.energy:Energy",
    },
)
FORMAT_1_FINDER = {"finder": "energy"}

type FinderSpec = dict[str, Any]  # an untrained finder as plain data: its name and every setting


@dataclass(frozen=True)
class Event:
    onset: float  # seconds
    offset: float
    label: str
    score: float  # the label's probability
    signal: Signal = field(repr=False, compare=False)  # what the model scored, at its rate
    path: str = ""  # this and the next three are the search's to fill in
    time: datetime | None = None  # of day, at the onset
    searched_before: float = 0.0  # seconds, in the recordings that came before its own
    hearing: Hearing = field(default=SPEECH_BAND, repr=False)
    is_glimpse: bool = False  # the sound goes on, and this is the event if it were to end now

    def cells(self) -> dict[str, str | float | None]:
        return {
            "path": self.path,
            "onset": round(self.onset, self.hearing.decimals),
            "offset": round(self.offset, self.hearing.decimals),
            "label": self.label,
            "score": round(self.score, 6),
            "time": self.time.isoformat(timespec="milliseconds") if self.time else None,
        }


class Classifier(Protocol):
    """A model's calibrated classifier of clips."""

    background: list[str]

    @property
    def classes(self) -> list[str]: ...
    @property
    def describes_proposals(self) -> bool: ...
    def features(self, signal: Array) -> Array: ...
    def probabilities(self, clips: Clips) -> Array: ...


class Check(NamedTuple):
    """How one class's candidates fared on groups that had not been trained on."""

    matching: Matching
    synthetic: bool  # on scenes mixed from clips, for want of annotated recordings
    event_weight: float = 1.0  # undoes how much too often scenes hold the class
    groups: int = 0  # that its events come from


class FinderAdaptation(NamedTuple):
    finder: Finder | None  # None if it declined
    message: str
    checks: dict[str, Check]
    recordings: Iterable[Iterable[Signal]]  # a sample, for the classifier to adapt to as well


@dataclass(eq=False, kw_only=True)
class Finder(ABC):
    """Settings are dataclass fields, as a system's are."""

    has_own_scores: ClassVar[bool] = False  # and so its own thresholds, apart from the classifier's
    adapts_with_dataset: ClassVar[bool] = False

    seed: int = 0

    def fit(self, classifier: Classifier, dataset: Dataset, progress: Progress) -> dict[str, Check]:
        """Learn, if there is anything to learn, and check each class that can be checked."""
        return {}

    def adapt(
        self,
        classifier: Classifier,
        recordings: Iterable[Iterable[Signal]],
        dataset: Dataset,
        progress: Progress,
    ) -> FinderAdaptation:
        """Learn a new place from its unlabelled `recordings`, leaving `self` as it is."""
        return FinderAdaptation(None, "", {}, recordings)

    def can_report(self, label: str) -> bool:
        return True

    @abstractmethod
    def search(
        self,
        classifier: Classifier,
        blocks: Iterable[Signal],
        cores: Cores = ONE_CORE,
        glimpses: bool = False,
    ) -> Iterator[Event | float]:
        """Every event, however unlikely, soon after its end, and none of a background class.

        Thresholds only filter these, so nothing here may depend on one. Between them come
        watermarks: times, in seconds, before which no later event begins. `cores` change nothing.
        `glimpses` adds those that `glimpse_is_due` asks for, and changes no other event. A
        sound that has had one need not hold the watermark back.
        """

    def learned(self) -> dict[str, Array]:
        return {}

    def restore(self, learned: Mapping[str, Array]) -> None:
        """Take on the state that `learned` returned."""
        vars(self).update(learned)


def glimpse_is_due(count: int, frame: float) -> bool:
    """For a sound that has gone on for `count` frames, of `frame` seconds each."""
    since_first = count - round(_FIRST_GLIMPSE_SECONDS / frame)
    return since_first >= 0 and since_first % round(_GLIMPSE_SECONDS / frame) == 0


def describe_finder(finder: Finder) -> FinderSpec:
    return {"finder": FINDERS.name_of(finder), **asdict(finder)}


def build_finder(spec: FinderSpec) -> Finder:
    settings = dict(spec)
    return FINDERS[settings.pop("finder")](**settings)
