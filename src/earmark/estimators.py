"""earmark's front ends and methods as scikit-learn estimators. docs/own-methods.md shows their use.

Nothing else imports this module, so only its users wait for scikit-learn to load.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields, make_dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.hearing import SPEECH_BAND
from earmark.audio.sources import sources_in
from earmark.errors import EarmarkError, reporting, unknown
from earmark.features.front_end import KINDS, FrontEnd
from earmark.features.vectors import Extractor, extractor, vectors
from earmark.methods.system import METHODS
from earmark.study.config_files import validated

__all__ = ["AsstClassifier", "Features", "Frames", "RobustClassifier", "SepClassifier"]


class _BadValue(EarmarkError, ValueError):
    """Users of scikit-learn catch the one, and users of earmark the other."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except EarmarkError as error:
        raise _BadValue(str(error)) from error.__cause__


@dataclass(eq=False, repr=False)
class _FromAudio(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns nothing, so a corpus may be transformed once, before it is split."""

    _: KW_ONLY
    rate: int = SAMPLE_RATE
    front_end: Mapping[str, Any] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def _front_end(self) -> FrontEnd:
        return validated(FrontEnd, self.front_end or {}, ["front_end"])

    def _clips(self, X: Any) -> Iterator[tuple[str, Signal]]:
        """Each clip's name, and its signal as `earmark predict` prepares it."""
        if hasattr(X, "columns"):  # a DataFrame, which would iterate over their names
            X = X.iloc[:, 0] if len(X.columns) == 1 else np.asarray(X)
        clips = [] if isinstance(X, str | os.PathLike) else list(X)
        if not clips or any(np.isscalar(one) and not isinstance(one, str) for one in clips):
            raise EarmarkError("X must be a list of clips, each a file's path or an array.")
        sources = list(reporting(sources_in(clips, self.rate), None))
        if len(sources) != len(clips):
            raise EarmarkError("X holds a folder. List its files, so that each has a label.")
        return ((source.name, source.clip(SPEECH_BAND)) for source in sources)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


@dataclass(eq=False, repr=False)
class Features(_FromAudio):
    """From clips, which are paths or arrays at `rate`, to a matrix with a row for each.

    `features` is a built-in front end, or a function from a 16 kHz signal to a vector or to
    frames. Frames are pooled to their mean and standard deviation, as in a study.
    """

    features: str | Extractor = "descriptor"

    def transform(self, X: Any) -> Array:
        with _as_value_errors():
            if not callable(self.features):
                _require_kind(self.features, KINDS)
            extract = extractor(self.features, self._front_end())
            name = getattr(self.features, "__name__", str(self.features))
            return np.concatenate(list(vectors(extract, name, self._clips(X))))


@dataclass(eq=False, repr=False)
class Frames(_FromAudio):
    """From clips, which are paths or arrays at `rate`, to an array of one matrix for each.

    `SepClassifier` takes the `features` "cepstra", and `AsstClassifier` takes "spectra".
    """

    features: str = "cepstra"

    def transform(self, X: Any) -> Array:
        with _as_value_errors():
            _require_kind(self.features, [name for name, kind in KINDS.items() if kind.frames])
            extract = extractor(self.features, self._front_end())
            return np.fromiter((extract(signal) for _, signal in self._clips(X)), object)


def _require_kind(name: str, kinds: Collection[str]) -> None:
    if name not in kinds:
        raise EarmarkError(unknown("front end", name, kinds))


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A method behind scikit-learn's conventions. Its parameters are the method's settings."""

    _method: ClassVar[str]

    def __init_subclass__(cls, method: str = "", without: Iterable[str] = ()) -> None:
        super().__init_subclass__()
        if method:
            settings = [
                (one.name, one.type, None if one.name == "front_end" else one.default)
                for one in fields(METHODS[method])
                if one.name not in without
            ]
            cls._method = method
            cls.__init__ = make_dataclass(cls.__name__, settings, kw_only=True).__init__  # type: ignore[method-assign, misc]

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        originals: ArrayLike | None = None,
    ) -> Self:
        """Any validation within training keeps each of `groups` on one side.

        `originals` is equal for a clip and for its augmented copies. By default none is a copy.
        """
        clips = self._clips(X, reset=True)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        check_consistent_length(clips, labels, groups, originals)
        if len(np.unique(labels)) < 2:
            raise _BadValue("y holds only one class. Add clips of another.")
        settings = self.get_params()
        settings["front_end"] = settings.get("front_end") or {}
        with _as_value_errors():
            system = validated(METHODS[self._method], settings)
            self._require_width(system.front_end)
            self.system_ = system.fit(clips, labels, groups, originals)
        self.classes_ = self.system_.classes_
        return self

    def decision_function(self, X: Any) -> Array:
        """A column for each class; with two, how far the second is ahead."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        winners = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self, "system_")
        # One at a time, since float32 sums round differently in batches of different sizes.
        scores = [self.system_.decision_function([clip]) for clip in self._clips(X, reset=False)]
        return np.concatenate(scores, dtype=float)

    def _clips(self, X: Any, reset: bool) -> list[Array]:
        if isinstance(X, list | np.ndarray) and any(np.ndim(clip) == 2 for clip in X[:1]):
            raise _BadValue("X holds frames, and must have a row a clip. Make it with Features().")
        return list(validate_data(self, X, reset=reset, dtype=np.float32)[:, None])

    def _require_width(self, front_end: FrontEnd) -> None:
        """Vectors may have any."""


class _FrameClassifier(_Classifier):
    def _clips(self, X: Any, reset: bool) -> list[Array]:
        if not len(X) or any(np.ndim(clip) != 2 for clip in X):
            raise _BadValue(f"X must hold a matrix of frames for each clip. {self._remedy()}")
        clips = [check_array(clip, dtype=np.float32) for clip in X]
        if reset:
            self._width = clips[0].shape[1]
        if odd := {clip.shape[1] for clip in clips} - {self._width}:
            raise _BadValue(f"frames have {min(odd)} values, not {self._width}. {self._remedy()}")
        return clips

    def _remedy(self) -> str:
        features = METHODS[self._method].features
        return f"Make them with Frames('{features}'), and one `front_end` throughout."

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class RobustClassifier(_Classifier, method="robust", without=["front_end"]):
    """The classifier of the method `robust`, for a matrix with a row for each clip."""


class SepClassifier(_FrameClassifier, method="sep", without=["front_end"]):
    """Lei and Mak's classifier, for what `Frames("cepstra")` makes."""

    def _require_width(self, front_end: FrontEnd) -> None:
        if self._width % 2:
            raise EarmarkError(f"frames must be two blocks of equal width. {self._remedy()}")


class AsstClassifier(
    _FrameClassifier,
    method="asst",
    without=["self_training", "confidence_quantile", "batch", "class_lead"],
):
    """Ng et al.'s classifier, for what `Frames("spectra")` makes with the same `front_end`.

    It does not self-train, since no clip's scores may depend on the other clips.
    """

    def _require_width(self, front_end: FrontEnd) -> None:
        if self._width != (bins := front_end.frame // 2 + 1):
            raise EarmarkError(f"frames have {self._width} values, not {bins}. {self._remedy()}")
