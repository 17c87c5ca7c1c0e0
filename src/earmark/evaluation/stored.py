"""Training material from a study's files."""

from collections.abc import Sequence

from earmark.corpus.labels import background_classes
from earmark.corpus.manifest import Manifest
from earmark.corpus.recordings import load_recordings
from earmark.methods.material import Material
from earmark.scenes.noise import Noise
from earmark.storage.ragged import Ragged


def stored_material(
    manifest: str,
    features: Sequence[str],
    audio: str | None = None,
    recordings: str | None = None,
    noises: Sequence[str] = (),
) -> Material:
    """`features` has a file for each copy of the corpus. A classifier needs nothing after it."""
    clips = Manifest.load(manifest)
    return Material(
        clips,
        [Ragged(file) for file in features],
        Ragged(audio) if audio else (),
        load_recordings(recordings) if recordings else (),
        [Noise.for_side(Ragged(file), "train") for file in noises],
        background_classes(clips.classes),
    )
