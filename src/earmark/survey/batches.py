"""Which recordings each job of a survey searches.

Batches are remembered, and never grow. Recordings that are in none make new ones, so that no
recording is searched twice, however it is named and whatever arrives beside it.

A batch's file begins with a line that lists the places of those members that had gone or changed
when it was searched. One line follows for each member.
"""

import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from earmark.audio.discovery import audio_and_other_files
from earmark.audio.sources import BYTES_TO_OPEN
from earmark.errors import EarmarkError
from earmark.storage.files import atomic
from earmark.study.digests import digest

_UNIT_BYTES = 2**25  # n squared times as many bytes make n pairs of batches


class Listed(NamedTuple):
    """A recording. It counts as unchanged while all of this is the same."""

    path: str  # within the survey's folder
    size: int
    modified: int  # nanoseconds; 0 if it cannot be read


_NOBODY = Listed("", 0, 0)


def gone_from(folder: Path, members: Sequence[Listed]) -> list[int]:
    depth = len(folder.parts)
    return [at for at, one in enumerate(members) if _listed(folder / one.path, depth) != one]


def list_recordings(folder: Path) -> list[Listed]:
    """In the order in which `detect` takes them."""
    if not folder.is_dir():
        raise EarmarkError(
            f"{folder}: it is not a folder. Name the folder of recordings to survey."
        )
    return [_listed(file, len(folder.parts)) for file in audio_and_other_files(folder)[0]]


def _listed(file: Path, depth: int) -> Listed:
    path = "/".join(file.parts[depth:])
    with suppress(OSError):  # the search says what is wrong
        if os.access(file, os.R_OK):
            return Listed(path, (status := file.stat()).st_size, status.st_mtime_ns)
    return Listed(path, 0, 0)


@dataclass(frozen=True)
class Batches:
    members: dict[str, list[Listed]]  # of every batch so far, by its name
    present: list[tuple[str, int]]  # each recording now in the folder: its batch and place there

    @classmethod
    def load(cls, path: Path) -> Batches:
        with suppress(FileNotFoundError):
            stored = json.loads(path.read_text())
            members = {
                name: list(map(Listed._make, own)) for name, own in stored["members"].items()
            }
            return cls(members, list(map(tuple, stored["present"])))
        return cls({}, [])

    def save(self, path: Path) -> None:
        with atomic(path) as partial:
            partial.write_text(json.dumps(vars(self)))

    def without_gone(self, file_of: Callable[[str], Path]) -> Batches:
        """Such members count as new if they come back."""
        members = {name: own.copy() for name, own in self.members.items()}
        for name, own in members.items():
            with suppress(FileNotFoundError), file_of(name).open() as lines:
                for at in json.loads(lines.readline()):
                    own[at] = _NOBODY
        return Batches(members, self.present)

    def of(self, recordings: Sequence[Listed]) -> Batches:
        """With `recordings` as those present."""
        known = {*own for own in self.members.values()}
        new = _divided([one for one in recordings if one not in known])
        members = self.members | {digest([own, len(self.members)]): own for own in new}
        places = {one: (name, at) for name, own in members.items() for at, one in enumerate(own)}
        return Batches(members, [places[one] for one in recordings])

    @property
    def needed(self) -> list[str]:
        return sorted({name for name, _ in self.present})

    @property
    def recordings(self) -> list[Listed]:
        return [self.members[name][at] for name, at in self.present]


def _divided(recordings: Sequence[Listed]) -> Iterator[list[Listed]]:
    """Evenly by size. Their number and their size both grow as the root of the whole, so that
    starting jobs stays cheap, and so does losing one.
    """
    costs = [one.size + BYTES_TO_OPEN for one in recordings]
    total, done, batches = sum(costs), 0, defaultdict(list)
    count = 2 * math.ceil(math.sqrt(total / _UNIT_BYTES))
    for one, cost in zip(recordings, costs, strict=True):
        batches[(done + cost // 2) * count // total].append(one)
        done += cost
    return iter(batches.values())
