"""Sounds to hear and see, encoded so that a page can hold them."""

import base64
import io
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from PIL import Image

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.export import audible_base64
from earmark.features.stft import magnitudes
from earmark.plotting import SPECTROGRAM_RANGE_DB, decibels
from earmark.report.formats import Table

LONGEST_SECONDS = 5
MISTAKES_OF_A_KIND = 4
_PIXELS = (320, 128)


@dataclass(frozen=True)
class Exhibit:
    title: str
    detail: str
    sound: str  # Ogg Vorbis, in base 64
    picture: str  # a JPEG spectrogram, from 0 to 8 kHz
    marked: tuple[float, float] | None = None  # the part that matters, as shares of its length

    @classmethod
    def of(
        cls, signal: Signal, title: str, detail: str = "", marked: tuple[float, float] | None = None
    ) -> "Exhibit":
        """`marked` is in seconds here."""
        seconds = len(signal) / SAMPLE_RATE
        shares = marked and (max(0, marked[0] / seconds), min(1, marked[1] / seconds))
        return cls(title, detail, playable(signal), _thumbnail(signal), shares)


@dataclass(frozen=True)
class Diagnosis:
    """Where an experiment's winner goes wrong."""

    finding: str
    mistakes: dict[str, list[Exhibit]]  # under their headings
    tables: list[Table] = field(default_factory=list)
    sounds: dict[str, str] = field(default_factory=dict)  # of figures, by their names


def playable(signal: Signal) -> str:
    return audible_base64(signal, "OGG")


def _thumbnail(signal: Signal) -> str:
    hop = int(np.clip(len(signal) // _PIXELS[0], 16, 256))
    shades = 1 + decibels(magnitudes(signal, 512, hop))[::-1] / SPECTROGRAM_RANGE_DB
    picture = io.BytesIO()
    image = Image.fromarray(colormaps["magma"](shades, bytes=True)).convert("RGB")
    image.resize(_PIXELS).save(picture, "JPEG")
    return base64.b64encode(picture.getvalue()).decode()
