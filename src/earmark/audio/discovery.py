"""Which files under a folder are recordings."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from earmark.errors import EarmarkError

# Not .ts or .mts, which TypeScript uses too: those are known by their first bytes.
_SUFFIX = re.compile(
    r"\.(3g[p2]|aac|ac3|aif[cf]?|amr|au|avi|bwf|caf|flac|flv|m2ts|m4[abv]|mk[av]|mov|mp[234g]"
    r"|og[agv]|opus|rf64|sph|w64|wave?|web[am]|wm[av]|wv)",
    re.IGNORECASE,
)
SIGNATURE = re.compile(
    rb"(RIF[FX]|RF64)....(WAVE|AVI )|riff\x2e\x91|fLaC|OggS|ID3[\2-\4]|FORM....AIF|caff|#!AMR"
    rb"|\x1a\x45\xdf\xa3|\.snd|wvpk|NIST_1A|FLV\1|\x30\x26\xb2\x75|\0\0\1\xba"
    rb"|....ftyp(M4[ABV]|mp4|iso|3g|dash|qt)|\xff.{12,38}(Xing|Info)"
    rb"|G[\x00-\x46].{186}(G.{187}){2}G|....G[\x00-\x46].{190}(G.{191}){2}G",
    re.DOTALL,
)
SIGNATURE_BYTES = 584  # four packets of an MPEG transport stream
FRAME_SYNC = re.compile(rb"\xff[\xe2\xe3\xf1\xf2\xf3\xf9\xfa\xfb]")  # bare MP3 or AAC
TAG = re.compile(rb"ID3[\2-\4]\0|TAG[\0\x20-\x7e]{8}|APETAGEX|LYRICSBEGIN")


def is_audio(path: Path) -> bool:
    """By its name, so that a broken recording is reported, or failing that by its first bytes."""
    if _SUFFIX.fullmatch(path.suffix):
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        head = file.read(SIGNATURE_BYTES)
    return bool(SIGNATURE.match(head) or FRAME_SYNC.match(head))


def visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Files at any depth, in name order, without what operating systems hide beside them."""
    real = folder.resolve()
    if real in ancestors:
        return
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError as error:
        raise EarmarkError(f"{folder}: {error.strerror}. Name a readable folder.") from None
    for child in children:
        if child.name.startswith(".") or child.name in ("__MACOSX", "@eaDir"):
            continue
        if child.name == "results" and any(Path(child).glob("*/logs")):
            continue  # a study run inside its own corpus
        if child.is_dir():
            yield from visible_files(folder / child.name, ancestors | {real})
        else:
            yield folder / child.name


def first_folder(path: str, root: Path) -> str:
    """Of a file at `path` under `root`; or the name of `root`, if it lies right there."""
    folder, inside, _ = path.lstrip("/").partition("/")
    return folder if inside else root.absolute().name


def recordings(path: Path) -> list[Path]:
    """The recordings under a folder, or the file itself."""
    return audio_and_other_files(path)[0]


def audio_and_other_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The recordings under a folder, or the file itself; and the files that are not audio."""
    if not path.is_dir():
        return [path], []
    audio: list[Path] = []
    others: list[Path] = []
    for file in visible_files(path):
        (audio if is_audio(file) else others).append(file)
    if not audio:
        raise EarmarkError(f"{path}: the folder holds no audio. Name a folder of recordings.")
    return audio, others
