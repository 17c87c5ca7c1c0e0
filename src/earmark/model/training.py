"""Fitting a system on some of a corpus's clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array
from earmark.corpus.manifest import Manifest
from earmark.methods.base import Clips
from earmark.methods.registry import Spec, build
from earmark.model.model import Model
from earmark.storage.ragged import Ragged


@dataclass(frozen=True)
class TrainingSet:
    """A corpus's features. Each take, such as one augmented copy, has a matrix for every clip."""

    manifest: Manifest
    takes: Sequence[Clips]

    @classmethod
    def load(cls, manifest: str, takes: Sequence[str]) -> "TrainingSet":
        return cls(Manifest.load(manifest), [Ragged(take) for take in takes])

    def features(self, rows: Array) -> list[Array]:
        return [take[row] for take in self.takes for row in rows.tolist()]

    def fit(self, spec: Spec, rows: Array) -> Model:
        clips = self.features(rows)
        labels = np.tile(self.manifest.labels[rows], len(self.takes))
        groups = np.tile(self.manifest.groups[rows], len(self.takes))
        system = build(spec).fit(clips, labels, groups)
        vectors, operations = system.cost(float(np.mean([len(clip) for clip in clips])))
        return Model(system, notes={"support_vectors": vectors, "multiply_adds": round(operations)})
