"""The model file: a zip of `.npy` arrays, one of which holds a JSON header. Nothing is pickled."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Array, Signal
from earmark.detection.base import Finder
from earmark.detection.events import Event
from earmark.detection.registry import FORMAT_1_FINDER, build_finder
from earmark.detection.sampling import sample_sounds
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.methods.base import Clips, System
from earmark.methods.material import Material
from earmark.methods.registry import build, describe
from earmark.model.calibration import DEFAULT_THRESHOLD, calibration, softmax
from earmark.storage.atomic import atomic

FORMAT, VERSION = "earmark-model", 1
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(AttributeError, IndexError, KeyError, TypeError, ValueError),
)


class Decision(NamedTuple):
    label: str
    probabilities: Array  # of each class
    scores: Array  # the system's own, before calibration


class Adapted(NamedTuple):
    model: "Model"  # the same model, if adaptation was declined
    changed: bool
    message: str


@dataclass
class Model:
    """A classifier of clips and a finder of events. Commands and studies call just this."""

    system: System
    slope: float = 1.0
    offsets: dict[str, float] = field(default_factory=dict)  # only models of 0.1.0 have any
    thresholds: dict[str, float] = field(default_factory=dict)
    background: list[str] = field(default_factory=list)  # classes that are never events
    notes: dict[str, Any] = field(default_factory=dict)  # how it was trained and how it did
    finder: Finder = field(default_factory=lambda: build_finder(FORMAT_1_FINDER))

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.system.classes_]

    def with_background(self, labels: str | Sequence[str]) -> "Model":
        """A copy in which just `labels` are background. An empty name stands for none."""
        return replace(self, background=require_classes(labels, self.classes))

    def predict(self, signals: Iterable[Signal]) -> Iterator[Decision]:
        """Label clips in the order given, which matters to a system that self-trains."""
        return self.predict_features(map(self.features, signals))

    def predict_features(self, clips: Iterable[Array]) -> Iterator[Decision]:
        """`predict`, for a caller that has each clip's `features` already."""
        classes = self.classes
        for scores in self.system.score_stream(clips):
            probabilities = self.calibrated(scores[None])[0]
            yield Decision(classes[probabilities.argmax()], probabilities, scores)

    def candidates(self, blocks: Iterable[Signal]) -> Iterator[Event]:
        """Every event that some threshold would let through, from a stream at 16 kHz."""
        return self.finder.candidates(self, blocks)

    def detect(self, blocks: Iterable[Signal]) -> Iterator[Event]:
        """The candidates that reach their class's threshold."""
        return (one for one in self.candidates(blocks) if one.score >= self.threshold(one.label))

    def adapt(
        self, recordings: Iterable[Iterable[Signal]], material: Material | None = None
    ) -> Adapted:
        """Learn from unlabelled streams of a new place. `material` is what it was trained on."""
        heard = sample_sounds(recordings, events_only=self.system.adapts_to == "events")
        if self.system.adapts_to and not heard:
            return Adapted(self, False, "Declined: the recordings hold no sound to learn from.")
        system, message, held_out = self.system.adapt(heard, material)
        if system is None:
            return Adapted(self, False, f"Declined: {message}")
        adapted = replace(self, system=system, notes=self.notes | {"adapted": message})
        if held_out:
            adapted = adapted.calibrated_on(*held_out)
            if adapted.notes.pop("budget", None):
                message += " Thresholds were reset; set the false-alarm budget again."
        return Adapted(adapted, True, f"Adapted: {message}")

    def calibrated_on(self, scores: Array, targets: Array, weights: Array | None = None) -> "Model":
        """A copy whose probabilities and thresholds suit these held-out `scores`."""
        slope, thresholds = calibration(scores, targets, weights)
        by_class = dict(zip(self.classes, thresholds, strict=True))
        return replace(self, slope=slope, offsets={}, thresholds=by_class)

    def features(self, signal: Array) -> Array:
        return self.system.front_end.extract(self.system.features, signal)

    def probabilities(self, clips: Clips) -> Array:
        """Shaped (clips, classes), from each clip's `features`."""
        return self.calibrated(self.system.decision_function(clips))

    def calibrated(self, scores: Array) -> Array:
        offsets = [self.offsets.get(label, 0.0) for label in self.classes]
        return softmax(self.slope * scores.astype(float) + offsets)

    def threshold(self, label: str) -> float:
        return self.thresholds.get(label, DEFAULT_THRESHOLD)

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"format": FORMAT, "version": VERSION, "classes": self.classes}
        header |= vars(self) | {"system": describe(self.system)}
        del header["finder"]  # format 1 implies it
        text = np.frombuffer(json.dumps(header, sort_keys=True).encode(), np.uint8)
        with atomic(Path(path)) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, header=text, **self.system.learned())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        try:
            with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header.pop("format") != FORMAT:
                    raise ValueError
                if (version := header.pop("version")) > VERSION:
                    raise EarmarkError(
                        f"{path}: its format, version {version}, is newer than this earmark "
                        f"reads ({VERSION}). Upgrade earmark."
                    )
                system = build(header.pop("system"))
                system.restore(dict(archive))
            if header.pop("classes") != system.classes_.tolist():
                raise ValueError
            return cls(system, **header)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise EarmarkError(
                f"{path}: {error.strerror}. Name a model made by `earmark train`."
            ) from None
        except (OSError, *_DAMAGE):
            raise EarmarkError(
                f"{path}: it is damaged, or is not an earmark model. Copy it again, or make one "
                "with `earmark train`."
            ) from None


def require_classes(background: str | Sequence[str], classes: list[str]) -> list[str]:
    """The classes that `background` names."""
    labels = list(filter(None, [background] if isinstance(background, str) else background))
    raise_all([unknown("class", label, classes) for label in labels if label not in classes])
    if set(labels) == set(classes):
        raise EarmarkError("every class is marked as background. Leave one to detect.")
    return labels
