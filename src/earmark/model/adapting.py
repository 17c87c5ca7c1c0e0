"""Adapting a model to a new place, from unlabelled recordings of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.levels import as_clip
from earmark.detection.finder import Progress
from earmark.methods.dataset import Dataset
from earmark.model.model import Model
from earmark.seeds import generator
lazy from earmark.audio.stream import regroup  # jobs that only score load no decoder
lazy from earmark.detection.energy import segments

_PIECE_SECONDS = 5
_LONGEST_CLIP_SECONDS = 20
_MAX_PIECES = 1000


class Adapted(NamedTuple):
    model: Model  # the same model, if adaptation was declined
    changed: bool
    message: str


def adapt_model(
    model: Model,
    recordings: Iterable[Iterable[Signal]],
    dataset: Dataset | None = None,
    progress: Progress = lambda *_: None,
) -> Adapted:
    """Learn from unlabelled streams of a new place. `dataset` is what it was trained on."""
    adapted, finder_message = model, ""
    if dataset is not None:
        finder, finder_message, checks, recordings = model.finder.adapt(
            model, recordings, dataset, progress
        )
        if finder:
            adapted = replace(model, finder=finder).checked_by(checks)
    unlabelled = _sample_sounds(recordings, events_only=model.system.adapts_to == "events")
    if model.system.adapts_to and not unlabelled:
        return Adapted(model, False, "Declined: the recordings hold no sound to learn from.")
    system, message, held_out = model.system.adapt(unlabelled, dataset)
    if system is not None:
        adapted = replace(adapted, system=system)
        if held_out:
            tuned = adapted.calibrated_on(*held_out)
            own = replace(adapted, slope=tuned.slope, offsets={})
            adapted = own if model.finder.has_own_scores else tuned
    if finder_message:
        message = f"{finder_message} For `predict`{'' if system else ', no change'}: {message}"
    if adapted is model:
        return Adapted(model, False, f"Declined: {message}")
    adapted.notes = adapted.notes | {"adapted": message}
    rescored = adapted.finder is not model.finder or not model.finder.has_own_scores
    if rescored and (held_out or finder_message) and adapted.notes.pop("budget", None):
        message += " Thresholds were reset; set the false-alarm budget again."
    return Adapted(adapted, True, f"Adapted: {message}")


def _sample_sounds(recordings: Iterable[Iterable[Signal]], events_only: bool) -> list[Signal]:
    """A reservoir sample: short recordings whole, and long ones as their events or in pieces."""
    rng, kept = generator("adaptation sample"), []
    pieces = (*_pieces(blocks, events_only) for blocks in recordings)
    for count, piece in enumerate(piece for piece in pieces if np.ptp(piece)):
        if count < _MAX_PIECES:
            kept.append(as_clip(piece))
        elif (place := rng.integers(count + 1)) < _MAX_PIECES:
            kept[place] = as_clip(piece)
    return [kept[index] for index in rng.permutation(len(kept))]


def _pieces(blocks: Iterable[Signal], events_only: bool) -> Iterator[Signal]:
    blocks = regroup(blocks, _LONGEST_CLIP_SECONDS * SAMPLE_RATE)
    first = next(blocks, np.zeros(1, np.float32))
    if len(first) < _LONGEST_CLIP_SECONDS * SAMPLE_RATE:
        yield first.astype(np.float32)
    elif events_only:
        yield from (segment.signal for segment in segments(chain([first], blocks)))
    else:
        pieces = regroup(chain([first], blocks), _PIECE_SECONDS * SAMPLE_RATE)
        yield from (piece.astype(np.float32) for piece in pieces)
