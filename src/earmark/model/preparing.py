"""A training set as a model hears it: at its own rate, and with its features."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.hearing import Hearing
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.ingest import read_clips
from earmark.corpus.manifest import Clip, Manifest
from earmark.corpus.rate_choice import hearing_for
from earmark.methods.dataset import Dataset
from earmark.methods.system import System
from earmark.parallel import process_map, thread_map
from earmark.scenes.noise import Noise
from earmark.scenes.render import augmented_copy
from earmark.storage.ragged import Ragged, Selection, write_ragged

type Locate = Callable[[Clip], Path]


def chosen_hearing(dataset: Dataset, locate: Locate, rate: int | None) -> Hearing:
    events = _entries(dataset, locate)
    return hearing_for([one for one in events if one.label not in dataset.background], rate)


def heard_with(hearing: Hearing, dataset: Dataset, locate: Locate, scratch: Path) -> Dataset:
    """Its clips and recordings decoded again, without features. Folds and groups stay."""
    if hearing.rate == dataset.hearing.rate:
        return replace(dataset, hearing=hearing)
    entries, any_rate = _entries(dataset, locate), Hearing(hearing.rate)
    files = list(by_file(entries).values())

    def decoded(own: list[Entry]) -> list[Signal]:
        clips = read_clips(own, damaged=own[0].annotated, hearing=any_rate)
        return [np.zeros(1, np.float32) if isinstance(one, str) else one.signal for one in clips]

    write_ragged(scratch / "heard.npy", (*own for own in thread_map(decoded, files)))
    places = {entry: at for at, entry in enumerate([*own for own in files])}
    signals = Selection(Ragged(scratch / "heard.npy"), map(places.__getitem__, entries))
    clips = [
        replace(clip, seconds=round(len(signal) / SAMPLE_RATE, 4))
        for clip, signal in zip(dataset.manifest.clips, signals, strict=True)
    ]
    recordings = [one.heard_with(any_rate) for one in dataset.recordings]
    return Dataset(
        Manifest(clips), (), signals, recordings, dataset.noises, dataset.background, hearing
    )


def _entries(dataset: Dataset, locate: Locate) -> list[Entry]:
    annotated, entries = {one.source for one in dataset.recordings}, []
    for clip in dataset.manifest.clips:
        start, end = clip.times
        entry = Entry(locate(clip), clip.path, clip.label, start=start, end=end)
        entry = replace(entry, annotated=clip.source in annotated, verdict=clip.verdict)
        entries.append(replace(entry, channel=clip.channel or None))
    return entries


def with_features(
    dataset: Dataset, system: System, copies: int, advance: Callable[[], None] = lambda: None
) -> Dataset:
    def features(row: int) -> list[Array]:
        signal, clip_hash = dataset.signals[row], dataset.manifest.clips[row].hash
        return features_of_copies(system, signal, clip_hash, copies, dataset.noises)

    by_clip = []
    for own in process_map(features, len(dataset)):
        by_clip.append(own)
        advance()
    return replace(dataset, copies=list(zip(*by_clip, strict=True)))


def features_of_copies(
    system: System, signal: Signal, clip_hash: str, copies: int, noises: Sequence[Noise]
) -> list[Array]:
    """Those of a clip, then those of each augmented copy of it."""
    altered = (
        augmented_copy(signal, clip_hash, copy, noises, system.seed).signal
        for copy in range(1, copies + 1)
    )
    return [system.extract(one) for one in (signal, *altered)]
