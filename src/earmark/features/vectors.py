"""One vector a clip, from any front end or from a user's function."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from earmark.arrays import Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.errors import EarmarkError
from earmark.features.front_end import KINDS, FrontEnd
from earmark.usercode import blamed, is_reference, load, seed_globals

type Extractor = Callable[[Signal], Any]  # to a vector, or to frames shaped (frames, values)

_SHAPES = "Return a vector of a fixed length, or frames shaped (frames, values)"
_TRANSPOSE = f"{_SHAPES}: librosa's features need `.T`."


def extractor(features: str | Extractor, front_end: FrontEnd) -> Extractor:
    """For a built-in front end, or for a function, which then hears the standard level too."""
    if callable(features):
        return lambda signal: features(at_standard_level(signal))
    rows = slice(None) if KINDS[features].frames else 0
    return lambda signal: front_end.extract(features, signal)[rows]


def configured_extractor(
    features: str, front_end: FrontEnd, folders: Iterable[str], seed: int
) -> Extractor:
    """For a config's `features`, which may be a `module:function` in one of `folders`."""
    if not is_reference(features):
        return extractor(features, front_end)
    seed_globals(seed)
    function = load(features, folders)

    def seeded(signal: Signal) -> Any:
        seed_globals(seed)  # so that no clip's features depend on the clips before it
        return function(signal)

    return extractor(seeded, front_end)


def vectors(extract: Extractor, name: str, clips: Iterable[tuple[str, Signal]]) -> Iterator[Array]:
    """Each named clip's features, shaped (1, values). Frames become their mean and deviation."""
    first: tuple[str, Array] | None = None
    for clip, signal in clips:
        where = f"{name}, on {clip},"
        with blamed(where):
            returned = extract(signal)
        values = _checked(returned, where)
        if first is None:
            first = clip, values
            if values.ndim == 2:
                _require_frames_first(extract, signal, values, where)
        if (values.ndim, values.shape[-1]) != (first[1].ndim, first[1].shape[-1]):
            raise EarmarkError(
                f"{name} returned the shape {first[1].shape} for {first[0]}, and {values.shape} "
                f"for {clip}. {_TRANSPOSE if values.ndim == 2 else f'{_SHAPES}.'}"
            )
        if values.ndim == 2:
            values = np.concatenate([values.mean(axis=0), values.std(axis=0)])
        yield values.astype(np.float32)[None]


def _checked(returned: Any, where: str) -> Array:
    try:
        values = np.asarray(returned)
    except TypeError, ValueError, RuntimeError:
        values = np.asarray(None)
    if values.dtype.kind not in "biuf":
        kind = values.dtype if isinstance(returned, np.ndarray) else type(returned).__name__
        raise EarmarkError(f"{where} returned {kind}, not an array of real numbers. {_SHAPES}.")
    if values.ndim not in (1, 2) or not values.size:
        raise EarmarkError(f"{where} returned the shape {values.shape}. {_SHAPES}.")
    values = values.astype(float)
    if not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise EarmarkError(
            f"{where} returned NaN or infinite values. Guard its logarithms and divisions "
            "against silence and short clips."
        )
    return values


def _require_frames_first(extract: Extractor, signal: Signal, frames: Array, where: str) -> None:
    """Where all clips are equally long, nothing else would show that time runs along the rows."""
    longer = frames.shape
    with suppress(Exception):  # it may take clips of one length only
        longer = np.shape(extract(np.tile(signal, 4)))
    if longer[1:] != frames.shape[1:]:
        raise EarmarkError(
            f"{where} returned the shape {frames.shape}, and {longer} for a longer clip. "
            f"{_TRANSPOSE}"
        )
