"""Short sounds with their spectrograms, for a page: a winner's mistakes, and each condition."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import Manifest
from earmark.drawing import media
from earmark.methods.dataset import Clips
from earmark.report.tables import Table
from earmark.scenes.render import Renderer

LONGEST_SECONDS = 5

MISTAKES_PER_KIND = 4

_IDEAL_SECONDS = 1.5


@dataclass(frozen=True)
class Snippet:
    title: str
    detail: str
    sound: str  # a data URI, as is the spectrogram
    picture: str
    marked: tuple[float, float] | None = None  # the part that matters, as fractions of its length

    @classmethod
    def of(
        cls,
        signal: Signal,
        title: str,
        detail: str = "",
        marked: tuple[float, float] | None = None,
        rate: int = SAMPLE_RATE,
    ) -> Snippet:
        """`marked` is in seconds here."""
        seconds = len(signal) / rate
        fractions = marked and (max(0, marked[0] / seconds), min(1, marked[1] / seconds))
        return cls(title, detail, media.sound(signal, rate), media.picture(signal), fractions)


@dataclass(frozen=True)
class Diagnosis:
    finding: str  # a sentence or two
    mistakes: dict[str, list[Snippet]]  # under their headings
    tables: list[Table] = field(default_factory=list)
    sounds: dict[str, str] = field(default_factory=dict)  # of figures, by their names


def examples(
    manifest: Manifest, signals: Clips, renderers: Iterable[Renderer], label: str | None
) -> list[Snippet]:
    """The clip is of the class `label`, if there is one, and is exactly as it was tested."""
    penalty = np.abs(manifest.column("seconds") - _IDEAL_SECONDS) + 1e3 * (manifest.labels != label)
    penalty += 1e2 * (manifest.labels == BACKGROUND)
    clip, signal = manifest.clips[penalty.argmin()], signals[int(penalty.argmin())]
    return [
        Snippet.of(
            renderer(signal, clip.hash).signal[: LONGEST_SECONDS * SAMPLE_RATE].astype(np.float32),
            renderer.condition.name,
            f"{clip.path} ({clip.label})",
        )
        for renderer in renderers
    ]
