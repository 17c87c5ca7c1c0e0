"""The front end's settings, the kinds of features that it makes, and how a study stores them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Interval

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import at_standard_level
from earmark.features.reuse import keep
from earmark.storage.ragged import Ragged

_KEPT_BYTES = 200_000_000


class Kind(NamedTuple):
    """A front end. Its module has `extract(signal, front_end)`, which returns a float32 matrix."""

    module: str
    settings: tuple[str, ...] | None  # those of FrontEnd that it reads; None for all
    frames: bool = False  # a row for each frame, and not one for the clip
    needs_weights: bool = False
    # What a study keeps of a clip. For "packed", the module has `pack` and `unpack`.
    stored_as: Literal["features", "signal", "packed"] = "features"


KINDS = {
    "cepstra": Kind("earmark.features.cepstra", None, frames=True, stored_as="packed"),
    "spectra": Kind("earmark.features.spectra", ("frame", "hop"), frames=True, stored_as="signal"),
    "descriptor": Kind("earmark.features.descriptor", ("focus",)),
    "pretrained": Kind("earmark.features.embedding", ("focus",), needs_weights=True),
}

Fraction = Annotated[float, Interval(gt=0, le=1)]


@dataclass(frozen=True)
class FrontEnd:
    """Settings of the two papers' features. Lengths are in samples at 16 kHz."""

    frame: Annotated[int, Interval(ge=64, le=4096)] = 512
    hop: Annotated[int, Ge(16)] = 128
    mel_bands: Annotated[int, Interval(ge=4, le=128)] = 26
    mel_low_hz: Annotated[float, Ge(0)] = 80.0
    gammatone_bands: Annotated[int, Interval(ge=4, le=256)] = 64
    gammatone_low_hz: Annotated[float, Gt(0)] = 50.0
    high_hz: Annotated[float, Interval(gt=0, le=8000)] = 8000.0
    coefficients: Annotated[int, Ge(1)] = 12
    delta_reach: Annotated[int, Ge(1)] = 2
    vad_noise_share: Fraction = 0.05
    vad_background_share: Fraction = 0.10
    vad_peak_share: Fraction = 0.05
    vad_background_weight: Fraction = 0.95
    vad_cap: Fraction = 0.2
    vad_smoothing_frames: Annotated[int, Ge(1)] = 5
    vad_steady_db: Annotated[float, Ge(0)] = 3.0
    focus: bool = True  # the descriptor first turns down hum and drops long waits

    def __post_init__(self) -> None:
        if self.frame % self.hop or self.hop % 2:
            raise ValueError("hop must be even, and frame a multiple of it")
        if self.coefficients >= min(self.mel_bands, self.gammatone_bands):
            raise ValueError("coefficients must be fewer than mel_bands and gammatone_bands")
        if self.high_hz <= max(self.mel_low_hz, self.gammatone_low_hz):
            raise ValueError("high_hz must be above mel_low_hz and gammatone_low_hz")
        edges = mel_edges(self.mel_bands, self.mel_low_hz, self.high_hz) * self.frame / SAMPLE_RATE
        if (np.floor(edges[:-2]) + 1 >= edges[2:]).any():
            raise ValueError("a mel band holds no FFT bin. Lower mel_bands, or lengthen frame")

    def read_by(self, kind: str) -> dict[str, Any]:
        """The settings that features of `kind` depend on."""
        settings, read = asdict(self), KINDS[kind].settings
        return settings if read is None else {name: settings[name] for name in read}

    def extract(self, kind: str, signal: Array) -> Array:
        """Features of a 16 kHz signal, after bringing it to the standard level."""
        features: Array = import_module(KINDS[kind].module).extract(at_standard_level(signal), self)
        return features


def mel_edges(bands: int, low_hz: float, high_hz: float) -> Array:
    """The corners of triangles equally spaced on the HTK mel scale, in hertz."""
    return np.asarray(np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700)


def pack(kind: str, front_end: FrontEnd, signal: Array) -> Array:
    if KINDS[kind].stored_as == "signal":
        return signal
    if KINDS[kind].stored_as == "features":
        return front_end.extract(kind, signal)
    packed: Array = import_module(KINDS[kind].module).pack(at_standard_level(signal), front_end)
    return packed


def unpack(kind: str, front_end: FrontEnd, stored: Array) -> Array:
    if KINDS[kind].stored_as == "signal":
        return front_end.extract(kind, stored)
    if KINDS[kind].stored_as == "features":
        return stored
    features: Array = import_module(KINDS[kind].module).unpack(stored, front_end)
    return features


class Unpacked(Sequence[Array]):
    """Each clip's features, from a file of what `pack` returned."""

    def __init__(self, file: str, kind: str, front_end: FrontEnd, reread: bool = True) -> None:
        """If clips will be `reread`, as many as fit are kept."""
        self._stored, self._kind, self._front_end = Ragged(file), kind, front_end
        self._kept: dict[int, Array] = {}
        self._room = _KEPT_BYTES * reread

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: Any) -> Any:
        if index in self._kept:
            return self._kept[index]
        features = unpack(self._kind, self._front_end, self._stored[index])
        if features.nbytes <= self._room:
            keep(features)
            self._kept[index] = features
            self._room -= features.nbytes
        return features
