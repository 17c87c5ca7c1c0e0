"""`earmark predict`."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.clips import whole_clip
from earmark.commands.inputs import Audio, Input, OnError, PathLike, as_model, inputs, report
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import ordered_map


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

    names: deque[str] = deque()

    def readable() -> Iterator[Array]:
        for outcome in ordered_map(features, inputs(audio, rate, on_error=on_error)):
            if isinstance(outcome, EarmarkError):
                report(outcome, on_error)
            else:
                names.append(outcome[0])
                yield outcome[1]

    classes = model.classes
    for label, probabilities, _ in model.predict_features(readable()):
        by_class = dict(zip(classes, probabilities.tolist(), strict=True))
        yield Prediction(names.popleft(), label, by_class)
