"""`earmark predict`."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.clips import whole_clip
from earmark.commands.error_queue import ErrorQueue
from earmark.commands.inputs import Audio, Input, OnError, PathLike, as_model, inputs
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import Cores, all_cores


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
    errors, classes = ErrorQueue(on_error), model.classes
    names: deque[str] = deque()

    def readable(cores: Cores) -> Iterator[Array]:
        clips = errors.interleaved(inputs(audio, rate, on_error=errors.report))
        jobs = ((one, None if isinstance(one, EarmarkError) or one.live else one) for one in clips)
        for clip, features in cores.map(partial(_features, model), jobs, batch=4):
            if isinstance(clip, EarmarkError):
                errors.report(clip)
                continue
            if features is None:  # a stream cannot be handed to a worker
                features = _features(model, clip)
            if isinstance(features, EarmarkError):
                errors.report(features)
            else:
                names.append(clip.name)
                yield features

    with all_cores() as cores:
        for label, probabilities, _ in model.predict_features(readable(cores)):
            by_class = dict(zip(classes, probabilities.tolist(), strict=True))
            yield Prediction(names.popleft(), label, by_class)


def _features(model: Model, clip: Input) -> Array | EarmarkError:
    try:
        with clip.open() as recording:
            signal = whole_clip(recording)
    except EarmarkError as error:
        return error
    return model.features(signal)
