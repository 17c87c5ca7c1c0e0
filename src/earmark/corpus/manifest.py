"""The manifest: the contract between a corpus and every later stage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.storage.csv_files import read_csv, write_csv

# What a group begins with if the corpus gave none: one clip, a file's spans, or a block of them.
OWN_GROUP, FILE_GROUP, BLOCK_GROUP = DEFAULT_GROUPS = "clip:", "file:", "block:"
GENERATED = "(generated)"  # the path of a clip that came from no file


@dataclass(frozen=True, order=True)
class Clip:
    """One decoded clip. Manifests are sorted by content, so file order and names never matter."""

    hash: str  # of the decoded signal
    label: str
    group: str
    fold: str
    path: str
    span: str  # such as "1.5-4", in seconds; empty for a whole file
    seconds: float  # after trimming
    rate: int
    channels: int
    clipped: float
    bandwidth_hz: float
    source: str = ""  # a digest of its file
    verdict: str = ""  # on a detection, if that is how it got its label
    channel: int = 0  # in which that detection was made; 0 for the mix

    @property
    def times(self) -> tuple[float | None, float | None]:
        """Its `span`. None is the file's own start or end."""
        start, end = re.split(r"(?<!e)-", self.span) if self.span else ("", "")
        return float(start) if start else None, float(end) if end else None


class Manifest:
    """Clips, with their columns as arrays."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.clips = list(clips)
        self.labels = self.column("label")
        self.groups = self.column("group")
        self.classes: list[str] = np.unique(self.labels).tolist()

    def __len__(self) -> int:
        return len(self.clips)

    def column(self, name: str) -> Array:
        return np.array([getattr(clip, name) for clip in self.clips])

    @property
    def grouped(self) -> bool:
        return 2 * self.ungrouped_count < len(self)

    @property
    def in_blocks(self) -> bool:
        return any(clip.group.startswith(BLOCK_GROUP) for clip in self.clips)

    @property
    def ungrouped_count(self) -> int:
        return sum(clip.group.startswith(OWN_GROUP) for clip in self.clips)

    def save(self, path: Path) -> None:
        write_csv(path, [vars(clip) for clip in self.clips])

    @classmethod
    def load(cls, path: str | Path) -> Manifest:
        types = {column.name: column.type for column in fields(Clip)}
        return cls(
            [
                Clip(**{name: kind(row[name]) for name, kind in types.items()})  # type: ignore[operator]
                for row in read_csv(path)
            ]
        )
