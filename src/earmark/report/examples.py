"""One clip in each condition, as a picture and a sound that a page can hold."""

import io
from collections.abc import Iterable

import librosa
import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import Manifest
from earmark.features.stft import at_least
from earmark.methods.base import Clips
from earmark.plotting import SPECTROGRAM_RANGE_DB, new_figure, settle_layout, styled
from earmark.report.snippets import LONGEST_SECONDS, Snippet
from earmark.review import media
from earmark.scenes.render import Renderer

_IDEAL_SECONDS = 1.5
_FRAME = 512


@styled()
def examples(
    manifest: Manifest, signals: Clips, renderers: Iterable[Renderer], label: str | None
) -> list[Snippet]:
    """The clip is of the class `label`, if there is one, and is exactly as it was tested."""
    penalty = np.abs(manifest.column("seconds") - _IDEAL_SECONDS) + 1e3 * (manifest.labels != label)
    penalty += 1e2 * (manifest.labels == BACKGROUND)
    clip, signal = manifest.clips[penalty.argmin()], signals[int(penalty.argmin())]
    figure = new_figure(2.9, 1.7)
    axes, found = figure.subplots(), []
    for renderer in renderers:
        rendered = renderer(signal, clip.hash).signal.astype(np.float32)
        rendered, picture = rendered[: LONGEST_SECONDS * SAMPLE_RATE], io.BytesIO()
        spectra = np.abs(librosa.stft(at_least(rendered, _FRAME), n_fft=_FRAME))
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
        settle_layout(figure)
        figure.savefig(picture, format="jpeg")
        image.remove()
        source, uri = f"{clip.path} ({clip.label})", media.data_uri("image/jpeg", picture)
        found.append(Snippet(renderer.condition.name, source, media.sound(rendered), uri))
    return found
