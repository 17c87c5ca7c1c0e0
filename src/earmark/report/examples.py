"""One clip in each condition, as a picture and a sound that a page can hold."""

import base64
import io
from collections.abc import Iterable

import librosa
import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.audio.export import write_audio
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import Manifest
from earmark.features.stft import at_least
from earmark.methods.base import Clips
from earmark.plotting import SPECTROGRAM_RANGE_DB, new_figure
from earmark.scenes.render import Renderer

_IDEAL_SECONDS, _MOST_SECONDS = 1.5, 4
_FRAME = 512


def examples(
    manifest: Manifest, signals: Clips, renderers: Iterable[Renderer], label: str | None
) -> list[dict[str, str]]:
    """The clip is of the class `label`, if there is one, and is exactly what the models heard."""
    misfit = np.abs(manifest.column("seconds") - _IDEAL_SECONDS) + 1e3 * (manifest.labels != label)
    misfit += 1e2 * (manifest.labels == BACKGROUND)
    clip, signal = manifest.clips[misfit.argmin()], signals[int(misfit.argmin())]
    figure = new_figure(2.9, 1.7)
    axes, found = figure.subplots(), []
    for renderer in renderers:
        heard = renderer(signal, clip.hash).signal[: _MOST_SECONDS * SAMPLE_RATE].astype(np.float32)
        sound, picture = io.BytesIO(), io.BytesIO()
        write_audio(sound, heard, "OGG")
        spectra = np.abs(librosa.stft(at_least(heard, _FRAME), n_fft=_FRAME))
        levels = librosa.amplitude_to_db(spectra, ref=np.max, top_db=SPECTROGRAM_RANGE_DB)
        image = librosa.display.specshow(
            levels,
            sr=SAMPLE_RATE,
            hop_length=_FRAME // 4,
            x_axis="s",
            y_axis="hz",
            cmap="magma",
            ax=axes,
        )
        figure.savefig(picture, format="jpeg")
        figure.set_layout_engine("none")
        image.remove()
        found.append(
            {"condition": renderer.condition.name, "path": clip.path, "label": clip.label}
            | {"sound": base64.b64encode(sound.getvalue()).decode()}
            | {"picture": base64.b64encode(picture.getvalue()).decode()}
        )
    return found
