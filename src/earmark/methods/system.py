"""What every system is, a small estimator over each clip's features; and the methods by name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import batched
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Signal
from earmark.errors import EarmarkError
from earmark.features.front_end import FrontEnd
from earmark.methods.dataset import Clips, Dataset
from earmark.registry import Registry

_BATCH = 128

METHODS: Registry[System] = Registry(
    "method",
    {
        "robust": "earmark.methods.robust.classifiers:Robust",
        "pretrained": "earmark.methods.robust.classifiers:Pretrained",
        "asst": "earmark.methods.asst.tree:Asst",
        "sep": "earmark.methods.sep.partitioning:Sep",
        "duration": "earmark.methods.duration:Duration",
        "fusion": "earmark.methods.fusion:Fusion",
    },
    internal=["fusion"],
)

type Spec = dict[str, Any]  # an untrained system as plain data: its method and every setting


class Examples(NamedTuple):
    """Training rows. Each array has an entry for every clip."""

    clips: Clips  # each (frames, features); one row if the method takes vectors
    targets: Array  # index `classes_`
    groups: Array
    originals: Array  # equal for a clip and its augmented copies


class Training(NamedTuple):
    """The arguments of `System.fit`."""

    clips: Clips
    labels: Array
    groups: Array
    originals: Array


class Adaptation(NamedTuple):
    system: System | None  # None if it declined
    message: str
    held_out: tuple[Array, Array, Array] | None = None  # scores, targets, groups: to calibrate on


@dataclass(eq=False, kw_only=True)
class System(ABC):
    """A classifier that imports no scikit-learn. `earmark.estimators` gives it that interface.

    Settings are dataclass fields. Learned state is arrays in attributes that end in `_`, which
    is all that a model file stores. The class variables tell the rest of earmark how to use it.
    """

    features: ClassVar[str]  # a key of `earmark.features.front_end.KINDS`
    trains_augmented: ClassVar[bool] = False
    finder: ClassVar[str] = "energy"  # unless another is asked for
    describes_proposals: ClassVar[bool] = False  # its features serve a second stage
    adapts_to: ClassVar[Literal["events", "audio"] | None] = None  # what long recordings give it
    adapts_with_dataset: ClassVar[bool] = False
    downloadable: ClassVar[tuple[str, ...]] = ()  # prefixes of arrays that it can do without
    figures: ClassVar[str | None] = None  # a module with `figures(system, signal, label)`

    front_end: FrontEnd = field(default_factory=FrontEnd)
    seed: int = 0

    def extract(self, signal: Array) -> Array:
        """The features that it learns from and scores, of a 16 kHz signal."""
        return self.front_end.extract(self.features, signal)

    def fit(
        self,
        clips: Clips,
        labels: ArrayLike,
        groups: ArrayLike | None = None,
        originals: ArrayLike | None = None,
    ) -> Self:
        """Learn from `clips`. Any inner validation keeps each of `groups` on one side.

        `originals` names the clip that each is an augmented copy of. By default none is a copy.
        """
        self.classes_, targets = np.unique(np.asarray(labels), return_inverse=True)
        if len(self.classes_) < 2:
            raise EarmarkError("training needs clips of two classes or more. Add another class.")
        groups, originals = (
            np.arange(len(clips)) if given is None else np.asarray(given)
            for given in (groups, originals)
        )
        self._fit(Examples(clips, targets, groups, originals))
        return self

    def fit_dataset(self, dataset: Dataset) -> Self:
        return self.fit(*training_of(dataset))

    @abstractmethod
    def _fit(self, examples: Examples) -> None: ...

    @abstractmethod
    def decision_function(self, clips: Clips) -> Array:
        """Scores shaped (clips, classes), also for two classes; the highest wins."""

    @abstractmethod
    def cost(self, frames: float) -> tuple[int, float]:
        """Stored vectors, and multiply-adds to score the features of a clip of `frames` rows."""

    @property
    def learns_from_stream(self) -> bool:
        return False

    def score_stream(self, clips: Iterable[Array]) -> Iterator[Array]:
        """Each clip's scores, when given in this order. The system is left as it was."""
        for batch in batched(clips, _BATCH, strict=False):
            yield from self.decision_function(batch)

    def adapt(self, unlabelled: Sequence[Signal], dataset: Dataset | None) -> Adaptation:
        """Learn from unlabelled sounds of a new place. `dataset` is what it was trained on."""
        return Adaptation(None, "this method cannot adapt. Train with --method robust.")

    def predict(self, clips: Clips) -> Array:
        return np.asarray(self.classes_[self.decision_function(clips).argmax(axis=1)])

    def learned(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items() if name[-1] == "_"}

    def restore(self, learned: Mapping[str, Array]) -> None:
        """Take on the state that `learned` returned."""
        vars(self).update({name: array for name, array in learned.items() if name[-1] == "_"})


def training_of(dataset: Dataset) -> Training:
    """Every clip, and as many copies of each as a corpus of its size needs."""
    dataset = dataset.with_enough_copies()
    columns = (dataset.labels, dataset.groups, np.arange(len(dataset)))
    return Training(dataset.features(), *(np.tile(one, len(dataset.copies)) for one in columns))


def one_row_each(clips: Clips, width: int | None = None) -> Array:
    """The features of a method that takes one vector a clip, shaped (clips, width)."""
    rows = list(clips)
    width = width or np.shape(rows[0])[-1]
    for row in rows:
        if np.shape(row) != (1, width):
            raise EarmarkError(
                f"a clip's features are shaped {np.shape(row)}, and this method needs "
                f"(1, {width}). Give every clip one vector of the same length: pool its frames."
            )
    return np.array(rows, np.float32).reshape(-1, width)


def describe(system: System) -> Spec:
    return {"method": METHODS.name_of(system), **asdict(system)}


def build(spec: Spec) -> System:
    settings = {**spec, "front_end": FrontEnd(**spec["front_end"])}
    return METHODS[settings.pop("method")](**settings)
