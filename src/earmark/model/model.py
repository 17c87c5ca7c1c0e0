"""The model file: a zip of `.npy` arrays, one of which holds a JSON header. Nothing is pickled."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Array, Signal, prefixed, under
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.detection.finder import (
    FORMAT_1_FINDER,
    Check,
    Event,
    Finder,
    build_finder,
    describe_finder,
)
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.methods.dataset import Clips
from earmark.methods.system import System, build, describe
from earmark.model.thresholds import (
    DEFAULT_THRESHOLD,
    calibration,
    check_note,
    chosen_threshold,
    clips_note,
    softmax,
)
from earmark.storage.files import atomic

FORMAT, VERSION = "earmark-model", 3
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(AttributeError, IndexError, KeyError, TypeError, ValueError),
)

type _Path = str | os.PathLike[str]


class Decision(NamedTuple):
    label: str
    probabilities: Array  # of each class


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
    hearing: Hearing = SPEECH_BAND

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.system.classes_]

    @property
    def event_classes(self) -> list[str]:
        return [label for label in self.classes if label not in self.background]

    @property
    def describes_proposals(self) -> bool:
        return self.system.describes_proposals

    def with_background(self, labels: str | Sequence[str]) -> Model:
        """A copy in which just `labels` are background. An empty name stands for none."""
        return replace(self, background=require_classes(labels, self.classes))

    def with_threshold(self, threshold: float | None) -> Model:
        """A copy with that threshold for every class, if one is given."""
        if threshold is None:
            return self
        return replace(self, thresholds=dict.fromkeys(self.classes, threshold))

    def predict_features(self, clips: Iterable[Array]) -> Iterator[Decision]:
        """Label clips by their `features`. The order matters to a system that self-trains."""
        classes = self.classes
        for scores in self.system.score_stream(clips):
            probabilities = self.calibrated(scores[None])[0]
            yield Decision(classes[probabilities.argmax()], probabilities)

    def candidates(self, blocks: Iterable[Signal]) -> Iterator[Event]:
        """Every event that some threshold would let through, timed as it hears them."""
        return (one for one in self.finder.search(self, blocks) if isinstance(one, Event))

    def checked_by(self, checks: Mapping[str, Check]) -> Model:
        """A copy with the thresholds that suit its finder's `checks`, and a note of each."""
        thresholds = {label: chosen_threshold(check, label) for label, check in checks.items()}
        notes = {label: check_note(checks[label], label, cut) for label, cut in thresholds.items()}
        return replace(self, thresholds=thresholds, notes=self.notes | {"checks": notes})

    def calibrated_on(
        self, scores: Array, targets: Array, groups: Array, weights: Array | None = None
    ) -> Model:
        """A copy whose probabilities and thresholds suit these held-out `scores`."""
        slope, thresholds = calibration(scores, targets, weights)
        by_class = dict(zip(self.classes, thresholds, strict=True))
        probabilities = softmax(slope * scores.astype(float))
        notes = {
            label: clips_note(probabilities[own, target], len(np.unique(groups[own])))
            for target, label in enumerate(self.classes)
            if (own := targets == target).any()
        }
        notes = self.notes | {"checks": notes}
        return replace(self, slope=slope, offsets={}, thresholds=by_class, notes=notes)

    def features(self, signal: Array) -> Array:
        return self.system.extract(signal)

    def probabilities(self, clips: Clips) -> Array:
        """Shaped (clips, classes), from each clip's `features`."""
        return self.calibrated(self.system.decision_function(clips))

    def calibrated(self, scores: Array) -> Array:
        offsets = [self.offsets.get(label, 0.0) for label in self.classes]
        return softmax(self.slope * scores.astype(float) + offsets)

    def threshold(self, label: str) -> float:
        return self.thresholds.get(label, DEFAULT_THRESHOLD)

    def candidates_digest(self) -> str:
        """The same for models that differ only in their thresholds."""
        digest = hashlib.sha256()
        for name, array in sorted(replace(self, thresholds={}, notes={})._arrays(True).items()):
            digest.update(name.encode() + np.asarray(array).tobytes())
        return digest.hexdigest()[:20]

    def save(self, path: _Path, *, standalone: bool = True) -> None:
        """Unless `standalone`, the file leaves out pretrained weights, which can be downloaded."""
        arrays = self._arrays(standalone)
        with atomic(Path(path)) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _arrays(self, standalone: bool) -> dict[str, Array]:
        header = {"format": FORMAT, "version": VERSION, "classes": self.classes}
        header |= vars(self) | {"system": describe(self.system)}
        header["finder"] = describe_finder(self.finder)
        header["hearing"] = asdict(self.hearing)
        arrays = self.system.learned() | prefixed("finder", self.finder.learned())
        omitted = () if standalone else self.system.downloadable
        arrays = {name: array for name, array in arrays.items() if not name.startswith(omitted)}
        text = np.frombuffer(json.dumps(header, sort_keys=True).encode(), np.uint8)
        return {"header": text} | arrays

    @classmethod
    def load(cls, path: _Path) -> Model:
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
                if version == 1:
                    _upgrade(header)
                arrays = dict(archive)
            system, finder = build(header.pop("system")), build_finder(header.pop("finder"))
            system.restore(
                {name: arrays[name] for name in arrays if not name.startswith("finder.")}
            )
            finder.restore(under("finder", arrays))
            if header.pop("classes") != system.classes_.tolist():
                raise ValueError
            hearing = Hearing(**header.pop("hearing", {}))  # formats 1 and 2 have none
            return cls(system, finder=finder, hearing=hearing, **header)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise EarmarkError(
                f"{path}: {error.strerror}. Name a model made by `earmark train`."
            ) from None
        except (OSError, *_DAMAGE):
            raise EarmarkError(
                f"{path}: it is damaged, or is not an earmark model. Copy it again, or make one "
                "with `earmark train`."
            ) from None


def as_model(model: Model | _Path) -> Model:
    return model if isinstance(model, Model) else Model.load(Path(model))


def require_writable(output: _Path | None, original: Model | _Path | None = None) -> None:
    """Fail before the work, not after it. An older model may be replaced; nothing else may."""
    if output is None:
        return
    path = Path(output)
    if path.exists():
        if isinstance(original, str | os.PathLike) and path.samefile(original):
            raise EarmarkError(f"{path}: that is the input model. Give the new one another name.")
        try:
            if path.is_dir() or path.stat().st_size:
                Model.load(path)
        except EarmarkError:
            raise EarmarkError(
                f"{path}: it exists and is not a model. Choose another name."
            ) from None
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EarmarkError(f"{path}: {folder} is not a writable folder. Choose another place.")


def _upgrade(header: dict[str, Any]) -> None:
    """From format 1, which had only the energy finder and described every clip unfocused."""
    header["finder"] = FORMAT_1_FINDER
    for spec in (header["system"], *header["system"].get("parts", ())):
        spec["front_end"]["focus"] = False


def require_classes(background: str | Sequence[str], classes: list[str]) -> list[str]:
    """The classes that `background` names."""
    labels = list(filter(None, [background] if isinstance(background, str) else background))
    raise_all([unknown("class", label, classes) for label in labels if label not in classes])
    if set(labels) == set(classes):
        raise EarmarkError("every class is marked as background. Leave one to detect.")
    return labels
