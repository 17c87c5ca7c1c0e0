"""An excerpt as a picture and a sound that a page can hold."""

import base64
import io

import numpy as np
import soxr
from matplotlib import colormaps
from PIL import Image

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.export import audible_base64
from earmark.features.spectra import magnitudes

_FRAME = 384
_COLUMNS, _ROWS = 300, 112
_WIDEST_DB, _NARROWEST_DB = 65, 25
_FREQUENCY_WARP = 1.7  # the power by which low frequencies get more of the height


def picture(signal: Signal) -> str:
    """A spectrogram of the whole band, as a data URI."""
    padded = np.pad(signal - signal.mean(), _FRAME // 2)  # so that columns lie at their times
    hop = min(max(1, len(signal) // _COLUMNS), _FRAME // 2)
    bins = np.linspace(1, 0, _ROWS) ** _FREQUENCY_WARP * (_FRAME // 2)
    spectra = magnitudes(padded, _FRAME, hop).T[bins.round().astype(int)]
    decibels = 20 * np.log10(spectra + 1e-12)
    top = decibels.max()
    floor = np.clip(np.percentile(decibels, 25), top - _WIDEST_DB, top - _NARROWEST_DB)
    colours = colormaps["magma"]((decibels - floor) / (top - floor), bytes=True)
    file = io.BytesIO()
    Image.fromarray(colours[..., :3]).resize((_COLUMNS, _ROWS)).save(file, "WEBP", quality=55)
    return data_uri("image/webp", file)


def sound(signal: Signal, rate: int = SAMPLE_RATE) -> str:
    """A data URI, slowed if `rate` is high. MP3 is the one small format that all browsers play."""
    if rate < SAMPLE_RATE:
        signal = soxr.resample(signal, rate, SAMPLE_RATE)
    return f"data:audio/mpeg;base64,{audible_base64(signal, 'MP3')}"


def data_uri(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
