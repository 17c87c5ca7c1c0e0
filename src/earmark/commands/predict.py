"""`earmark predict`."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.clips import whole_clip
from earmark.commands.inputs import Audio, Input, OnError, PathLike, as_model, inputs, report
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import ordered_map

_BATCH = 32


class Prediction(NamedTuple):
    path: str
    label: str
    scores: dict[str, float]  # each class's probability


def predict(
    model: Model | PathLike, audio: Audio, *, rate: int = SAMPLE_RATE, on_error: OnError = None
) -> list[Prediction]:
    """Label files, folders, or arrays at `rate`, in the order given.

    A bad file raises EarmarkError, or is passed to `on_error` while the others go on.
    """
    return list(predictions(as_model(model), audio, rate, on_error))


def predictions(model: Model, audio: Audio, rate: int, on_error: OnError) -> Iterator[Prediction]:
    def features(clip: Input) -> tuple[str, Array] | EarmarkError:
        try:
            with clip.open() as recording:
                signal = whole_clip(recording)
        except EarmarkError as error:
            return error
        return clip.name, model.features(signal)

    def readable() -> Iterator[tuple[str, Array]]:
        for outcome in ordered_map(features, inputs(audio, rate, on_error=on_error)):
            if isinstance(outcome, EarmarkError):
                report(outcome, on_error)
            else:
                yield outcome

    clips, classes = readable(), model.classes
    while batch := list(islice(clips, _BATCH)):
        names, matrices = zip(*batch, strict=True)
        for name, scores in zip(names, model.probabilities(matrices), strict=True):
            yield Prediction(
                name, classes[scores.argmax()], dict(zip(classes, scores.tolist(), strict=True))
            )
