"""Recorded noises and room responses, from a file, a folder or a CSV."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.discovery import recordings
from earmark.audio.levels import power
from earmark.audio.stream import read_whole
from earmark.corpus.lists import read_list
from earmark.errors import EarmarkError, unknown

MIN_NOISE_SECONDS = 0.5
MAX_RESPONSE_SECONDS = 30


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
        return [*files for files in named.values()]
    if name not in named:
        raise EarmarkError(f"{path}: {unknown(column, name, named)}")
    return named[name]


def _is_list(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")


def read_noise(files: Sequence[Path], rate: int = SAMPLE_RATE) -> list[Signal]:
    return _by_content([_noise(file, rate) for file in files])


def read_responses(files: Sequence[Path]) -> list[Signal]:
    return _by_content([_response(file) for file in files])


def _by_content(signals: list[Signal]) -> list[Signal]:
    """So that the order of files changes no draw."""
    return sorted(signals, key=lambda signal: hashlib.sha256(signal.data).digest())


def _noise(file: Path, rate: int) -> Signal:
    signal = read_whole(file, rate)
    if len(signal) < MIN_NOISE_SECONDS * SAMPLE_RATE:
        raise EarmarkError(f"{file}: a noise must last {MIN_NOISE_SECONDS} s. Record more of it.")
    middle = len(signal) // 2
    if min(power(signal[:middle]), power(signal[middle:])) < 1e-6 * power(signal):
        raise EarmarkError(f"{file}: half of this noise is silent. Cut the silence out of it.")
    return signal


def _response(file: Path) -> Signal:
    signal = read_whole(file)
    if len(signal) > MAX_RESPONSE_SECONDS * SAMPLE_RATE:
        raise EarmarkError(
            f"{file}: it is longer than the {MAX_RESPONSE_SECONDS} s limit for a room. "
            "Give the impulse response, not the sweep."
        )
    return signal
