"""The model file: a zip of `.npy` arrays, one of which holds a JSON header. Nothing is pickled."""

import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.methods.base import Clips, System
from earmark.methods.registry import build, describe
from earmark.storage.atomic import atomic

FORMAT, VERSION = "earmark-model", 1
DEFAULT_THRESHOLD = 0.5
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(AttributeError, IndexError, KeyError, TypeError, ValueError),
)


@dataclass
class Model:
    """A fitted system, with what turns its scores into probabilities and decisions."""

    system: System
    slope: float = 1.0
    offsets: dict[str, float] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)
    background: list[str] = field(default_factory=list)  # classes that are never events
    notes: dict[str, Any] = field(default_factory=dict)  # how it was trained and how it did

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.system.classes_]

    def with_background(self, labels: str | Sequence[str]) -> "Model":
        """A copy in which just `labels` are background. An empty name stands for none."""
        require_classes(labels, self.classes)
        return replace(self, background=_named(labels))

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


def require_classes(background: str | Sequence[str], classes: list[str]) -> None:
    labels = _named(background)
    raise_all([unknown("class", label, classes) for label in labels if label not in classes])
    if set(labels) == set(classes):
        raise EarmarkError("every class is marked as background. Leave one to detect.")


def _named(labels: str | Sequence[str]) -> list[str]:
    return list(filter(None, [labels] if isinstance(labels, str) else labels))


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
