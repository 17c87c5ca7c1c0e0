"""The training set: clips, their features, annotated recordings and noises."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from earmark.arrays import Array, Signal
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.corpus.annotations import AnnotatedRecording
from earmark.corpus.labels import background_classes
from earmark.corpus.manifest import Manifest
from earmark.scenes.conditions import enough_copies
from earmark.scenes.noise import Noise
from earmark.storage.ragged import Ragged, Selection

type Clips = Sequence[Array]


@dataclass(frozen=True)
class Dataset:
    """Audio and features are read on demand, so a subset costs nothing."""

    manifest: Manifest  # of the clips, with those cut from the recordings
    copies: Sequence[Clips]  # each clip's features, then those of each augmented copy of it
    signals: Clips = ()  # each clip as recorded
    recordings: Sequence[AnnotatedRecording] = ()
    noises: Sequence[Noise] = ()  # only the segments that are kept for training
    background: Sequence[str] = ()  # classes that are never events
    hearing: Hearing = SPEECH_BAND  # of all its audio

    @classmethod
    def of(
        cls,
        manifest: Manifest,
        copies: Sequence[Clips] = (),
        audio: str | Path | None = None,
        recordings: Sequence[AnnotatedRecording] = (),
        noises: Iterable[Sequence[Signal]] = (),
    ) -> Self:
        """From what ingesting a corpus made, and each noise's whole recordings."""
        signals = Ragged(audio) if audio else ()
        halves = [Noise.for_side(one, "train") for one in noises]
        background = background_classes(manifest.classes)
        return cls(manifest, copies, signals, recordings, halves, background)

    def __len__(self) -> int:
        return len(self.manifest)

    @property
    def labels(self) -> Array:
        return self.manifest.labels

    @property
    def groups(self) -> Array:
        return self.manifest.groups

    def features(self) -> list[Array]:
        """Every clip's features, then those of each augmented copy of the corpus in turn."""
        return [copy[row] for copy in self.copies for row in range(len(self))]

    def with_enough_copies(self) -> Dataset:
        count = enough_copies(len(self.copies) - 1, len(self))
        return replace(self, copies=self.copies[: 1 + count])

    def subset(self, rows: Array) -> Dataset:
        """Just these clips, and the recordings of their groups: one side of a split."""
        manifest = Manifest([self.manifest.clips[row] for row in rows.tolist()])
        groups = set(np.unique(manifest.groups).tolist())
        return replace(
            self,
            manifest=manifest,
            copies=[Selection(copy, rows) for copy in self.copies],
            signals=Selection(self.signals, rows),
            recordings=[one for one in self.recordings if one.group in groups],
            background=[label for label in self.background if label in manifest.classes],
        )
