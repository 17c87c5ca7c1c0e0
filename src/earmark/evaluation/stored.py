"""Features and datasets from a study's files."""

from collections.abc import Mapping, Sequence
from typing import Any

from earmark.corpus.labels import background_classes
from earmark.corpus.manifest import Manifest
from earmark.corpus.recordings import AnnotatedRecording
from earmark.features.packing import Unpacked
from earmark.features.settings import FrontEnd
from earmark.methods.dataset import Clips, Dataset
from earmark.scenes.noise import Noise
from earmark.storage.ragged import Ragged


def stored_features(files: Sequence[str], packing: Mapping[str, Any] | None) -> list[Clips]:
    """`packing` has the kind of the features and the front end's settings, if they are packed."""
    if not packing:
        return [Ragged(file) for file in files]
    front_end = FrontEnd(**packing["front_end"])
    return [Unpacked(file, packing["kind"], front_end) for file in files]


def stored_dataset(
    manifest: str,
    copies: Sequence[Clips],
    audio: str | None = None,
    recordings: Sequence[AnnotatedRecording] = (),
    noises: Sequence[str] = (),
) -> Dataset:
    """`copies` has features for each copy of the corpus. A classifier needs nothing after it."""
    clips = Manifest.load(manifest)
    return Dataset(
        clips,
        copies,
        Ragged(audio) if audio else (),
        recordings,
        [Noise.for_side(Ragged(file), "train") for file in noises],
        background_classes(clips.classes),
    )
