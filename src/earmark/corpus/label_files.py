"""Finding each recording's label file, beside it or in a sibling folder."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from earmark.audio.discovery import is_audio
from earmark.corpus.columns import read_rows
from earmark.corpus.lists import Row
from earmark.errors import EarmarkError

_SUFFIXES = (".txt", ".csv", ".tsv", ".ann", ".lab")


def read_labels(file: Path, columns: dict[str, str | None]) -> list[Row]:
    return read_rows(file, ["start", "end"], columns)


def holds_labels(file: Path, columns: dict[str, str | None]) -> bool:
    """False for a transcript or a note that happens to share a recording's name."""
    try:
        return any(row.cells["end"] for row in read_labels(file, columns))
    except EarmarkError:
        return False


def label_files(recordings: Sequence[Path], others: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each recording, the nearest of `others` that carry its stem."""
    stems = {file.stem for file in recordings}
    taken = {(file.parent, file.stem) for file in recordings}
    by_stem = defaultdict(list)
    for file in others:
        if file.suffix.lower() in _SUFFIXES:
            # Raven names its tables like `stem.Table.1.selections.txt`.
            stem = next((stem for stem in _stems(file.name) if stem in stems), None)
            by_stem[stem].append(file)
    found = {}
    for recording in recordings:
        named = by_stem[recording.stem]
        found[recording] = [file for file in named if file.parent == recording.parent] or [
            file
            for file in named
            if (file.parent, recording.stem) not in taken and _in_sibling(file, recording)
        ]
    return found


def beside(folder: Path, recordings: Sequence[Path]) -> Iterator[Path]:
    """Files where folders next to `folder` mirror it, unless they have recordings of their own."""
    inner = sorted({file.parent.relative_to(folder) for file in recordings})
    parent = Path(os.path.normpath(folder / ".."))
    for sibling in _children(parent):
        if sibling.is_dir() and not sibling.samefile(folder):
            files = [file for part in inner for file in _children(sibling / part)]
            if not any(file.suffix.lower() not in _SUFFIXES and is_audio(file) for file in files):
                yield from files


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []


def _stems(name: str) -> Iterator[str]:
    while "." in name:
        name = name.rpartition(".")[0]
        yield name


def _in_sibling(file: Path, recording: Path) -> bool:
    """As `labels/site/a.txt` is to `audio/site/a.wav`, or `labels/a.txt` to `a.wav`."""
    own, theirs = (Path(os.path.abspath(one)).parent.parts for one in (recording, file))  # noqa: PTH100
    if len(own) != len(theirs):
        return theirs[:-1] == own
    return sum(one != other for one, other in zip(own, theirs, strict=True)) == 1
