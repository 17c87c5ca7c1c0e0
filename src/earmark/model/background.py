"""A background class for a corpus that holds one sound and nothing else."""

from dataclasses import replace

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import at_standard_level
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import GENERATED, OWN_GROUP, Manifest
from earmark.errors import EarmarkError
from earmark.methods.base import System
from earmark.methods.dataset import Dataset
from earmark.parallel import process_map
from earmark.scenes.copies import augmented_copy
from earmark.scenes.distractors import distractors
from earmark.scenes.textures import textures
from earmark.seeds import generator

_CLIPS = 120
_LONGEST_USUAL_SECONDS = 30


def with_background_class(dataset: Dataset, system: System) -> Dataset:
    """The same dataset if it has two classes, or else with generated sounds and noise as one.

    A few verdicts do not stand for all other sounds, so they never count as a second class.
    """
    manifest = dataset.manifest
    if len({clip.label for clip in manifest.clips if not clip.verdict}) > 1:
        return dataset
    if manifest.classes == [BACKGROUND]:
        raise EarmarkError("the corpus holds nothing but background. Add clips of an event.")
    seconds = manifest.column("seconds")
    if np.median(seconds) > _LONGEST_USUAL_SECONDS and not dataset.recordings:
        raise EarmarkError(
            f"{manifest.clips[0].path} and most other files last over {_LONGEST_USUAL_SECONDS} s, "
            "too long for clips of one sound. Cut the events out, or give each file a label file."
        )

    sounds, given, count = distractors(), dataset.noises, len(dataset.copies)
    noises = [*given, *textures()]

    def make(number: int) -> tuple[Array, ...]:
        rng = generator(system.seed, "background class", number)
        length = max(1, int(rng.choice(seconds) * SAMPLE_RATE))
        sound = noises[rng.integers(len(noises))].excerpt(length, rng)
        if number % 3:
            sound = sounds[rng.integers(len(sounds))][: max(length, SAMPLE_RATE)]
        signal = at_standard_level(sound)
        altered = (
            augmented_copy(signal, f"generated {number}", copy, given, system.seed).signal
            for copy in range(1, count)
        )
        return signal, *(system.extract(one) for one in (signal, *altered))

    signals, *copies = zip(*process_map(make, _CLIPS), strict=True)
    like = replace(manifest.clips[0], label=BACKGROUND, path=GENERATED, span="", source="")
    like = replace(like, verdict="")
    group = "generated " if manifest.grouped else OWN_GROUP
    clips = [replace(like, hash="", group=f"{group}{number}") for number in range(_CLIPS)]
    return replace(
        dataset,
        manifest=Manifest([*manifest.clips, *clips]),
        copies=[[*own, *more] for own, more in zip(dataset.copies, copies, strict=True)],
        signals=[*dataset.signals, *signals],
        background=sorted({*dataset.background, BACKGROUND}),
    )
