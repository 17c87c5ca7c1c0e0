"""The first layers of Whisper's encoder (Radford et al., 2022) in numpy, and their weights."""

import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy import huggingface_hub
lazy from librosa.filters import mel
lazy from safetensors import safe_open
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Array, Signal, under
from earmark.errors import EarmarkError
from earmark.features.spectra import at_least
from earmark.storage.files import file_sha256

FRAME, HOP, BANDS = 400, 160, 80
POSITIONS = 500  # ten seconds, as attention's cost grows with the square of the length
_HEAD_WIDTH = 64
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)

FOLDER_VARIABLE = "EARMARK_WHISPER"
REPOSITORY, FILE = "openai/whisper-tiny", "model.safetensors"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
SHA256 = "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"
LAYERS = 2

_PREFIX = "model.encoder."
_REMEDY = f"put {FILE} of {REPOSITORY} in a folder, and set {FOLDER_VARIABLE} to that folder"


class Encoder:
    """`weights` are named as in transformers, with `bank`, the mel filters (bins, BANDS)."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = dict(weights)  # as stored, in half precision

    @cached_property
    def _single(self) -> dict[str, Array]:
        return {name: array.astype(np.float32) for name, array in self.weights.items()}

    @cached_property
    def _layers(self) -> list[dict[str, Array]]:
        return list(takewhile(len, (under(f"layers.{at}", self._single) for at in count())))

    def log_mel(self, signal: Signal) -> Array:
        """Whisper's input, shaped (frames, BANDS)."""
        padded = np.pad(at_least(signal, FRAME), FRAME // 2, "reflect")
        frames = sliding_window_view(padded, FRAME)[::HOP][:-1]
        powers = np.abs(fft.rfft(frames * _WINDOW)) ** 2 @ self._single["bank"]
        levels = np.log10(np.maximum(powers, 1e-10))
        return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4)

    def states(self, log_mel: Array) -> Iterator[Array]:
        """Each layer's output (frames / 2, width), for at most 2 * POSITIONS frames.

        Whisper pads its input to 30 s. Cutting its table of positions instead is far cheaper.
        """
        state = self._convolved(self._convolved(log_mel, "conv1", 1), "conv2", 2)
        state += self._single["embed_positions.weight"][: len(state)]
        for layer in self._layers:
            state = state + _attention(_normalised(state, layer, "self_attn_layer_norm"), layer)
            hidden = _gelu(_linear(_normalised(state, layer, "final_layer_norm"), layer, "fc1"))
            state += _linear(hidden, layer, "fc2")
            yield state

    def _convolved(self, frames: Array, name: str, stride: int) -> Array:
        windows = sliding_window_view(np.pad(frames, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return _gelu(_linear(windows.reshape(len(windows), -1), self._single, name))


def _linear(frames: Array, weights: Mapping[str, Array], name: str) -> Array:
    matrix = weights[f"{name}.weight"]
    found: Array = frames @ matrix.reshape(len(matrix), -1).T
    found += weights.get(f"{name}.bias", 0)
    return found


def _normalised(frames: Array, layer: Mapping[str, Array], name: str) -> Array:
    centred = frames - frames.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-5)
    return np.asarray(centred * layer[f"{name}.weight"] + layer[f"{name}.bias"])


def _attention(frames: Array, layer: Mapping[str, Array]) -> Array:
    queries, keys, values = (
        _linear(frames, layer, f"self_attn.{part}_proj")
        .reshape(len(frames), -1, _HEAD_WIDTH)
        .swapaxes(0, 1)
        for part in "qkv"
    )
    logits = (queries * _HEAD_WIDTH**-0.5) @ keys.swapaxes(1, 2)
    logits -= logits.max(axis=-1, keepdims=True)
    shares = np.exp(logits, out=logits)
    heads = shares @ values / shares.sum(axis=-1, keepdims=True)
    return _linear(heads.swapaxes(0, 1).reshape(frames.shape), layer, "self_attn.out_proj")


def _gelu(values: Array) -> Array:
    """Its tanh form, which is within 0.0005 of the exact one and several times as fast."""
    gate = np.square(values)
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= 0.5
    values *= gate
    return values


def published_encoder() -> Encoder:
    return _encoder(os.environ.get(FOLDER_VARIABLE))


@cache
def _encoder(folder: str | None) -> Encoder:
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
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # the hub's client and its transports share no base class
        raise EarmarkError(
            f"the weights of {REPOSITORY} (151 MB) could not be downloaded "
            f"({type(error).__name__}). Try again online; or {_REMEDY}."
        ) from error


def _require_intact(path: Path) -> None:
    try:
        found = file_sha256(path)
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror}. To work offline, {_REMEDY}.") from None
    if found != SHA256:
        raise EarmarkError(
            f"{path.resolve()}: it is damaged, or is not {FILE} of {REPOSITORY}. Delete it, and "
            "fetch it again."
        )
