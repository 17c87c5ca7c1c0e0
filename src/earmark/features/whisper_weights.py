"""Whisper's published weights: fetched once, checked, and cut down to what earmark runs."""

import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.errors import EarmarkError
from earmark.features.whisper import BANDS, FRAME, POSITIONS, Encoder

FOLDER_VARIABLE = "EARMARK_WHISPER"
REPOSITORY, FILE = "openai/whisper-tiny", "model.safetensors"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
LAYERS = 2

_PREFIX = "model.encoder."
_REMEDY = f"put {FILE} of {REPOSITORY} in a folder, and set {FOLDER_VARIABLE} to that folder"


def published_encoder() -> Encoder:
    return _encoder(os.environ.get(FOLDER_VARIABLE))


@cache
def _encoder(folder: str | None) -> Encoder:
    from librosa.filters import mel
    from safetensors import safe_open

    path = Path(folder).expanduser() / FILE if folder else _downloaded()
    _require_intact(path)
    parts = ("conv", "embed_positions", *(f"layers.{at}." for at in range(LAYERS)))
    with safe_open(path, "np") as file:
        names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
        weights = {
            # They were trained in half precision, so this loses nothing.
            short: file.get_tensor(name).astype(np.float16)
            for name in names
            if (short := name.removeprefix(_PREFIX)).startswith(parts)
        }
    weights["embed_positions.weight"] = weights["embed_positions.weight"][:POSITIONS]
    return Encoder(weights | {"bank": mel(sr=SAMPLE_RATE, n_fft=FRAME, n_mels=BANDS).T})


def _downloaded() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client and its transports share no base class
        raise EarmarkError(
            f"the weights of {REPOSITORY} (151 MB) could not be downloaded "
            f"({type(error).__name__}). Try again online; or {_REMEDY}."
        ) from error


def _require_intact(path: Path) -> None:
    try:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror}. To work offline, {_REMEDY}.") from None
    if found != SHA256:
        raise EarmarkError(
            f"{path.resolve()}: it is damaged, or is not {FILE} of {REPOSITORY}. Delete it, and "
            "fetch it again."
        )
