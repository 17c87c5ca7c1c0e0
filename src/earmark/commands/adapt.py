"""`earmark adapt`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.levels import at_standard_level, strip_silence
from earmark.audio.stream import mono_blocks, regroup
from earmark.commands.corpora import Corpus, prepared, training_noises
from earmark.commands.inputs import Audio, PathLike, as_model, inputs, require_writable
from earmark.detection.segmenter import segments
from earmark.errors import EarmarkError
from earmark.evaluation.adapting import adapt_on
from earmark.methods.asst.system import Asst
from earmark.methods.registry import method_of
from earmark.methods.robust.system import Robust
from earmark.model.calibration import calibrate
from earmark.model.model import Model
from earmark.scenes.names import COPIES
from earmark.seeds import generator

_PIECE_SECONDS = 5
_LONGEST_CLIP_SECONDS = 20
_MOST_PIECES = 1000


class Adapted(NamedTuple):
    model: Model  # the input itself, if adaptation was declined
    changed: bool
    message: str


def adapt(
    model: Model | PathLike,
    audio: Audio,
    output: PathLike | None = None,
    *,
    corpus: Corpus | None = None,
    noise: PathLike | None = None,
    groups: str | None = None,
    rate: int = SAMPLE_RATE,
    progress: bool = False,
) -> Adapted:
    """Adapt to unlabelled `audio` from a new place. If it declines, `output` is a plain copy.

    `robust` needs its labelled `corpus` again. `noise` and `groups` default to those of `train`.
    """
    original, model = model, as_model(model)
    require_writable(output, original)
    if isinstance(model.system, Robust):
        if corpus is None:
            raise EarmarkError("a robust model retrains to adapt. Give its clips with --corpus.")
        before = model.notes.get("trained_with", {})
        noise, groups = noise or before.get("noise"), groups or before.get("groups")
        heard = _sample(audio, rate, events_only=False)
        result = _retrain(model, heard, corpus, noise, groups, rate, progress)
    elif isinstance(model.system, Asst):
        result = _self_train(model, model.system, _sample(audio, rate, events_only=True))
    else:
        for source in inputs(audio, rate):
            with source.open():  # a bad path is a mistake, whatever the method
                pass
        method = method_of(model.system)
        result = Adapted(
            model, False, f"Declined: {method} cannot adapt. Train with --method robust."
        )
    if output is not None:
        result.model.save(output)
    return result


def _pieces(audio: Audio, rate: int, events_only: bool) -> Iterator[Signal]:
    """Short recordings whole; long ones as their events, or in even pieces."""
    for source in inputs(audio, rate):
        with source.open() as recording:
            blocks = regroup(mono_blocks(recording), _LONGEST_CLIP_SECONDS * SAMPLE_RATE)
            first = next(blocks, np.zeros(1, np.float32))
            if len(first) < _LONGEST_CLIP_SECONDS * SAMPLE_RATE:
                yield first
            elif events_only:
                yield from (segment.signal for segment in segments(chain([first], blocks)))
            else:
                pieces = regroup(chain([first], blocks), _PIECE_SECONDS * SAMPLE_RATE)
                yield from (piece.copy() for piece in pieces)


def _sample(audio: Audio, rate: int, events_only: bool) -> list[Signal]:
    """A fair sample of bounded size, however long the recordings are."""
    rng, kept = generator("adaptation sample"), []
    sounding = (
        strip_silence(piece) for piece in _pieces(audio, rate, events_only) if np.ptp(piece)
    )
    for count, piece in enumerate(sounding):
        signal = at_standard_level(piece - piece.mean())
        if count < _MOST_PIECES:
            kept.append(signal)
        elif (place := rng.integers(count + 1)) < _MOST_PIECES:
            kept[place] = signal
    return [kept[index] for index in rng.permutation(len(kept))]


def _retrain(
    model: Model,
    heard: list[Signal],
    corpus: Corpus,
    noise: PathLike | None,
    groups: str | None,
    rate: int,
    progress: bool,
) -> Adapted:
    if not heard:
        return Adapted(model, False, "Declined: the recordings are silent.")
    noises = training_noises(noise)
    with prepared(
        corpus,
        model.system,
        groups=groups,
        rate=rate,
        copies=COPIES,
        noises=noises,
        progress=progress,
    ) as (data, clean):
        if data.manifest.classes != model.classes:
            raise EarmarkError(
                f"the corpus has the classes {', '.join(data.manifest.classes)}, but the model has "
                f"{', '.join(model.classes)}. Give the corpus that trained it."
            )
        found = adapt_on(model, data, clean, np.arange(len(clean)), heard)
    if not found.accepted:
        return Adapted(model, False, f"Declined: {found.reason}")
    retrained = replace(model, system=found.system, notes=model.notes | {"adapted": found.reason})
    retrained = calibrate(retrained, found.held_out_scores, found.held_out_targets)
    reset = " Thresholds were reset; set the false-alarm budget again."
    return Adapted(
        retrained,
        True,
        f"Adapted to the noise and {found.pseudo_labels} model-labelled clips: {found.reason}"
        + reset * bool(retrained.notes.pop("budget", None)),
    )


def _self_train(model: Model, system: Asst, heard: list[Signal]) -> Adapted:
    if not heard:
        return Adapted(model, False, "Declined: the recordings hold no events to learn from.")
    _, moments, accepted = system.self_train([model.features(signal) for signal in heard])
    if not accepted.any():
        return Adapted(
            model, False, f"Declined: none of the {len(heard)} sounds was confident enough."
        )
    updated = replace(system)
    updated.restore(system.learned() | {"moments_": moments})
    counts = ", ".join(
        f"{count} {label}" for label, count in zip(model.classes, accepted, strict=True)
    )
    message = f"Adapted: the SVMs learned from {accepted.sum()} of {len(heard)} sounds ({counts})."
    return Adapted(
        replace(model, system=updated, notes=model.notes | {"adapted": message}), True, message
    )
