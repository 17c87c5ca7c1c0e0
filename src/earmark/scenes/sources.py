"""Named sets of noise recordings or room responses, from a file, a folder or a CSV."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from earmark.audio.discovery import recordings
from earmark.corpus.lists import read_list
from earmark.errors import EarmarkError, unknown


def as_name(text: str) -> str:
    """A name that is safe in conditions and file names."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFC", text)).strip("_") or "unnamed"


def named_files(path: Path, column: str, root: Path | None = None) -> dict[str, list[Path]]:
    """A CSV names its rows in `column`; in a folder, each file or subfolder is one name."""
    if not path.exists():
        raise EarmarkError(f"{path}: no such {column}. Name a recording, a folder or a CSV.")
    named = defaultdict(list)
    if _is_list(path):
        for row in read_list(path, ["path", column]):
            file = row.path(root or path.parent, row.cells["path"])
            named[as_name(row.cells[column])].append(file)
    else:
        for file in recordings(path):
            parts = file.parts[len(path.parts) :]
            named[as_name(parts[0] if len(parts) > 1 else file.stem)].append(file)
    return {name: sorted(named[name]) for name in sorted(named)}


def files_of(name: str, path: Path, column: str, root: Path | None = None) -> list[Path]:
    """The rows of a CSV that carry `name`, or every recording in a file or folder."""
    named = named_files(path, column, root)
    if not _is_list(path):
        return [file for files in named.values() for file in files]
    if name not in named:
        raise EarmarkError(f"{path}: {unknown(column, name, named)}")
    return named[name]


def _is_list(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")
