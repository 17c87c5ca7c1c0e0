"""A labelled corpus outside the workflow, taken through the same steps as inside it."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile

from earmark.arrays import Array
from earmark.commands.inputs import Audio, PathLike, inputs
from earmark.console import Bar
from earmark.corpus.ingest import ingest
from earmark.corpus.listing import CorpusSource, Entry
from earmark.errors import EarmarkError
from earmark.methods.base import Clips, System
from earmark.model.model import require_classes
from earmark.model.training import TrainingSet
from earmark.parallel import ordered_map
from earmark.scenes.copies import augmented_copy
from earmark.scenes.loading import read_noise
from earmark.scenes.noise import Noise
from earmark.scenes.sources import named_files
from earmark.storage.ragged import Ragged

Corpus: TypeAlias = PathLike | Mapping[str, Audio]  # or audio by label


def training_noises(path: PathLike | None) -> list[Noise]:
    """The training half of each noise, which leaves the other half fit for testing."""
    named = named_files(Path(path), "noise") if path else {}
    return [Noise.for_side(read_noise(files), "train") for files in named.values()]


@contextmanager
def prepared(
    corpus: Corpus,
    system: System,
    *,
    groups: str | None,
    rate: int,
    copies: int,
    noises: Sequence[Noise],
    progress: bool,
    background: Sequence[str] = (),
) -> Iterator[tuple[TrainingSet, Clips]]:
    """Yield the features of the clips and of `copies` augmented copies, and the clean signals."""
    with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
        entries = _entries(corpus, groups, rate, Path(scratch))
        require_classes(background, sorted({entry.label for entry in entries}))
        bar = Bar("Features", len(entries), progress)
        manifest = ingest(entries, Path(scratch, "audio.npy"), None, system.seed)
        signals = Ragged(Path(scratch, "audio.npy"))

        def features(row: int) -> list[Array]:
            signal, clip_hash = signals[row], manifest.clips[row].hash
            altered = (
                augmented_copy(signal, clip_hash, copy, noises, system.seed).signal
                for copy in range(1, copies + 1)
            )
            return [system.front_end.extract(system.features, take) for take in (signal, *altered)]

        by_clip = []
        for takes in ordered_map(features, range(len(manifest))):
            by_clip.append(takes)
            bar.advance()
        yield TrainingSet(manifest, list(zip(*by_clip, strict=True))), signals


def _entries(corpus: Corpus, groups: str | None, rate: int, scratch: Path) -> list[Entry]:
    """Arrays become files in `scratch`, so that they meet the checks that files do."""
    if not isinstance(corpus, Mapping):
        return CorpusSource(str(corpus), group_pattern=groups).entries()
    entries: list[Entry] = []
    for label, audio in corpus.items():
        for clip in inputs(audio, rate):
            file = scratch / f"{len(entries)}.wav"
            with clip.open() as recording:
                soundfile.write(
                    file, np.concatenate(list(recording.blocks)), recording.rate, "FLOAT"
                )
            entries.append(Entry(file, clip.name, str(label), where=f"{clip.name} of '{label}'"))
    if len({entry.label for entry in entries}) < 2:
        raise EarmarkError("a corpus needs clips of two classes or more. Add another class.")
    return entries
