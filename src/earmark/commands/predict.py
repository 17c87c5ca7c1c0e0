"""`earmark predict`."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.sources import Audio, PathLike, Source, cores_for, sources_in
from earmark.errors import EarmarkError, OnError, reporting
from earmark.model.model import Model, as_model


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
    sources, classes = sources_in(audio, rate), model.classes
    names: deque[str] = deque()

    def features() -> Iterator[Array | EarmarkError]:
        jobs = ((one, one if isinstance(one, Source) else None) for one in sources)
        for source, found in cores.map(partial(_features, model), jobs, batch):
            if isinstance(source, Source) and not isinstance(found, EarmarkError):
                names.append(source.name)
            yield source if isinstance(source, EarmarkError) else found

    with cores_for(sources) as (cores, batch):
        for label, probabilities in model.predict_features(reporting(features(), on_error)):
            by_class = dict(zip(classes, probabilities.tolist(), strict=True))
            yield Prediction(names.popleft(), label, by_class)


def _features(model: Model, source: Source) -> Array | EarmarkError:
    try:
        return model.features(source.clip(model.hearing))
    except EarmarkError as error:
        return error
