"""What every finder is: from a stream to scored candidates."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, Self

from earmark.arrays import Array, Signal
from earmark.detection.events import Event
from earmark.methods.material import Clips, Material


class Classifier(Protocol):
    """A model's calibrated classifier of clips."""

    background: list[str]

    @property
    def classes(self) -> list[str]: ...
    def features(self, signal: Array) -> Array: ...
    def probabilities(self, clips: Clips) -> Array: ...


@dataclass(eq=False, kw_only=True)
class Finder(ABC):
    """Settings are dataclass fields, as a system's are."""

    seed: int = 0

    def fit(self, material: Material, classifier: Classifier) -> Self:
        """Learn from the `material` that trained `classifier`, if there is anything to learn."""
        return self

    @abstractmethod
    def candidates(self, classifier: Classifier, blocks: Iterable[Signal]) -> Iterator[Event]:
        """Every event, however unlikely, soon after its end, and none of a background class.

        Thresholds only filter these, so nothing here may depend on one.
        """
