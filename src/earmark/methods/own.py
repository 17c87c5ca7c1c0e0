"""Systems with a user's classifier or features.

The registry does not list them, so a model file can neither hold one nor ask for one.
"""

import inspect
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
lazy from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import StandardScaler
lazy from sklearn.utils.validation import has_fit_parameter

from earmark.arrays import Array
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.methods.dataset import Clips
from earmark.methods.system import Examples, Spec, System, build, one_row_each
from earmark.usercode import blamed, is_reference, load, seed_globals

_SCORERS = ("decision_function", "predict_proba")


def build_any(spec: Spec, folders: Sequence[str]) -> System:
    """`build`, for the specs of a config, whose modules may lie in `folders`."""
    if "features" not in spec:
        return build(spec)
    if is_reference(spec["method"]):
        return OwnClassifier(
            method=spec["method"], settings=spec["settings"], folders=folders, seed=spec["seed"]
        )
    return Rescaled(system=build({key: spec[key] for key in spec.keys() - {"features"}}))


class _InMemory(System):
    def cost(self, frames: float) -> tuple[int, float]:
        raise NotImplementedError("only a stored model has its cost noted")


@dataclass(eq=False, kw_only=True)
class Rescaled(_InMemory):
    """A built-in classifier on features scaled to unit variance, since a user's have any units."""

    system: System

    def _fit(self, examples: Examples) -> None:
        rows = one_row_each(examples.clips)
        self.scale_ = StandardScaler().fit(rows).scale_
        self.system.fit(list(rows[:, None] / self.scale_), *examples[1:])

    def decision_function(self, clips: Clips) -> Array:
        rows = one_row_each(clips, len(self.scale_))
        return self.system.decision_function(list(rows[:, None] / self.scale_))


@dataclass(eq=False, kw_only=True)
class OwnClassifier(_InMemory):
    """Any scikit-learn classifier. Classes reach it as numbers, since some take nothing else."""

    method: str  # `module:name`, of its class or of a function that returns it
    settings: dict[str, Any] = field(default_factory=dict)
    folders: Sequence[str] = ()

    def _fit(self, examples: Examples) -> None:
        rows = one_row_each(examples.clips)
        self._width, self._estimator = rows.shape[1], self._untrained()
        with blamed(f"training {self.method}"):
            extra = dict.fromkeys(_group_parameters(self._estimator), examples.groups)
            self._estimator.fit(rows.astype(float), examples.targets, **extra)

    def decision_function(self, clips: Clips) -> Array:
        rows, count = one_row_each(clips, self._width).astype(float), len(self.classes_)
        scorer = next((name for name in _SCORERS if hasattr(self._estimator, name)), None)
        if scorer is None:
            raise EarmarkError(
                f"{self.method} has neither {' nor '.join(_SCORERS)}, so it cannot score clips. "
                "Name a classifier that has one."
            )
        with blamed(f"scoring with {self.method}"):
            scores = np.asarray(getattr(self._estimator, scorer)(rows), float)
        if count == 2 and scores.shape in ((len(rows),), (len(rows), 1)):
            margin = scores.ravel() - (0.5 if scorer == "predict_proba" else 0)
            scores = np.stack([-margin, margin], axis=1)
        if scores.shape != (len(rows), count):
            raise EarmarkError(
                f"{self.method}: its {scorer} returned the shape {scores.shape} for {len(rows)} "
                f"clips of {count} classes. Return a column for each class."
            )
        if not np.isfinite(scores).all():
            raise EarmarkError(
                f"{self.method}: its {scorer} returned NaN or infinite scores. Check its settings, "
                "and whether it needs scaled features."
            )
        return scores

    def _untrained(self) -> Any:
        """Settings go to the class or function if it takes them, and else to what it returns."""
        seed_globals(self.seed)
        make = load(self.method, self.folders)
        seed_globals(self.seed)  # only the first import draws anything
        with blamed(f"calling {self.method}"):
            taken = inspect.signature(make).parameters
            takes_any = any(one.kind is one.VAR_KEYWORD for one in taken.values())
            given = {key: one for key, one in self.settings.items() if takes_any or key in taken}
            estimator = deepcopy(make(**given))  # one that is kept would carry folds over
            if isinstance(estimator, type) or not hasattr(estimator, "fit"):
                raise EarmarkError(
                    f"{self.method} returned {estimator!r:.80}, which is no classifier. "
                    "Return an object that has `fit`."
                )
            rest = {key: one for key, one in self.settings.items() if key not in given}
            valid = {*taken, *_parameters(estimator)}
            raise_all(
                [f"{self.method}: {unknown('setting', key, valid)}" for key in rest.keys() - valid]
            )
            if rest:
                estimator.set_params(**rest)
            if overrides := self._overrides(_parameters(estimator)):
                estimator.set_params(**overrides)
        return estimator

    def _overrides(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Parameters, at any depth, that make it deterministic and fit for numbered classes."""
        numbers = {str(label): number for number, label in enumerate(self.classes_)}
        changes: dict[str, Any] = {}
        for key, value in parameters.items():
            name = key.rpartition("__")[2]
            if name == "random_state" and value is None:
                changes[key] = self.seed
            elif name == "class_weight" and isinstance(value, dict):
                changes[key] = {numbers.get(label, label): value[label] for label in value}
            elif name == "decision_function_shape":  # three pairs would pass for three classes
                changes[key] = "ovr"
        return changes


def _group_parameters(estimator: Any) -> list[str]:
    """The names under which its `fit` takes groups: in a pipeline, one for each step that does."""
    if isinstance(estimator, Pipeline):
        steps = estimator.steps
        return [f"{name}__{inner}" for name, step in steps for inner in _group_parameters(step)]
    searches = isinstance(estimator, GridSearchCV | RandomizedSearchCV)
    return ["groups"] if searches or has_fit_parameter(estimator, "groups") else []


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params()) if hasattr(estimator, "get_params") else {}
