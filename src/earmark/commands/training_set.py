"""The dataset that `train` and `adapt` learn from, made by the same steps as a study's."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.audio.hearing import Hearing
from earmark.audio.sources import PathLike
from earmark.commands.corpora import Corpora, CorpusReader
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.ingest import ingest
from earmark.corpus.labels import BACKGROUND, background_classes
from earmark.corpus.listing import classes_of
from earmark.corpus.manifest import Clip
from earmark.corpus.verdicts import WRONG
from earmark.messages import ProgressBar, say
from earmark.methods.dataset import Dataset
from earmark.methods.system import System
from earmark.model.model import Model, require_classes
from earmark.model.preparing import chosen_hearing, heard_with, with_features
from earmark.scenes.conditions import COPIES, copies_for, enough_copies
from earmark.scenes.noise import Noise
from earmark.scenes.recorded import named_files, read_noise
from earmark.storage.files import file_digest


def _with_false_alarms_labelled(
    entries: Sequence[Entry], background: str | Sequence[str] | None
) -> list[Entry]:
    """Detections marked wrong join the corpus's own background class, if it has one by name."""
    named = background_classes(classes_of(one for one in entries if one.verdict != WRONG))
    chosen = [background] if isinstance(background, str) else background or named
    background_label = next((label for label in named if label in chosen), BACKGROUND)
    return [
        replace(one, label=background_label) if one.verdict == WRONG else one for one in entries
    ]


def with_training_files(model: Model, files: Iterable[Path]) -> Model:
    """A copy that remembers having learned from `files` too, so that `evaluate` can warn."""
    digests = {
        *model.notes.get("heard", ()),
        *(file_digest(file) for file in files if file.is_file()),
    }
    return replace(model, notes=model.notes | {"heard": sorted(digests)})


def noise_files(noise: PathLike | None) -> list[list[Path]]:
    return list(named_files(Path(noise), "noise").values()) if noise else []


@contextmanager
def open_dataset(
    corpora: Corpora,
    system: System,
    reader: CorpusReader,
    noise: PathLike | None,
    background: str | Sequence[str] | None = None,
    hearing: Hearing | int | None = None,
) -> Iterator[Dataset]:
    """Decode `corpora` and extract `system`'s features. Only each noise's training half is used.

    `hearing` is a model's own, or else a rate, or None for the one that the events call for.
    """
    system.extract(np.ones(SAMPLE_RATE, np.float32))  # what it loads then travels with it
    noise_lists = noise_files(noise)
    with reader.entries(corpora) as (entries, scratch):
        if reader.progress and all(entry.verdict for entry in entries):
            say("Warning: training starts afresh, so give the first corpus beside the verdicts.")
        entries = _with_false_alarms_labelled(entries, background)
        manifest, recordings = ingest(entries, scratch / "audio.npy", None, system.seed)
        dataset = Dataset.of(manifest, (), scratch / "audio.npy", recordings)
        background = require_classes(
            dataset.background if background is None else background, manifest.classes
        )
        # What lies between annotated events, and a detection marked wrong, can never be an event.
        if (recordings or WRONG in manifest.column("verdict")) and BACKGROUND in manifest.classes:
            background = require_classes(sorted({*background, BACKGROUND}), manifest.classes)

        dataset = replace(dataset, background=background)
        files = {file_digest(file): file for file in by_file(entries)}

        def locate(clip: Clip) -> Path:
            return files[clip.source]

        if not isinstance(hearing, Hearing):
            hearing = chosen_hearing(dataset, locate, hearing)
        noises = [Noise.for_side(read_noise(own, hearing.rate), "train") for own in noise_lists]
        dataset = replace(heard_with(hearing, dataset, locate, scratch), noises=noises)
        copies = copies_for(
            system.trains_augmented, bool(noises), enough_copies(COPIES, len(manifest))
        )
        bar = ProgressBar("Features", len(manifest), reader.progress)
        yield with_features(dataset, system, copies, bar.advance)
