"""A study's systems by name: the built-in ones, with the config's changes and additions."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval

from earmark.errors import EarmarkError, unknown
from earmark.methods.registry import TRAINS_AUGMENTED, Spec, describe, method_class
from earmark.scenes.names import AUGMENTED
from earmark.study.config import ConditionName, Study
from earmark.study.reading import Strict, read_yaml, validated

_KINDS = {"method", "fuse", "adapt"}


class _Fuse(Strict):
    fuse: tuple[str, str]
    weight: Annotated[float, Interval(ge=0, le=1)] = 0.5  # of the first


class _Adapt(Strict):
    adapt: str
    stream: Literal["shuffled", "sorted"] = "shuffled"


class _Training(Strict):
    train: ConditionName | None


@dataclass(frozen=True)
class Recipe:
    """How a system's scores come about."""

    spec: Spec  # what `earmark train` would build
    features: str
    trained: dict[str, float]  # the systems whose fold models it uses, and their weights
    train: str | None = None  # a training condition of its own
    stream: str | None = None  # set if it adapts

    @property
    def kind(self) -> str:
        return (
            "adapted" if self.stream else "fused" if self.spec["method"] == "fusion" else "trained"
        )


class Catalogue:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._entries = read_yaml(Path(__file__).with_name("systems.yaml"))
        for name, entry in study.systems.items():
            self._entries[name] = (
                entry if _KINDS & entry.keys() else self._entries.get(name, {}) | entry
            )
        self._recipes: dict[str, Recipe] = {}
        self._resolving: set[str] = set()
        for name in study.systems:
            self[name]

    def __getitem__(self, name: str) -> Recipe:
        if name not in self._entries:
            raise EarmarkError(unknown("system", name, self._entries))
        if name not in self._recipes:
            if name in self._resolving:
                raise EarmarkError(f"systems.{name}: it is built from itself. Name other systems.")
            self._resolving.add(name)
            entry = self._entries[name]
            resolve = (
                self._fused
                if "fuse" in entry
                else self._adapted
                if "adapt" in entry
                else self._trained
            )
            self._recipes[name] = resolve(name, entry)
        return self._recipes[name]

    def _trained(self, name: str, entry: dict[str, Any]) -> Recipe:
        at, settings = ("systems", name), dict(entry)
        method = str(settings.pop("method", ""))
        if method in ("", "fusion") or "front_end" in settings:
            raise EarmarkError(
                f"systems.{name}: give a method (sep, asst, robust or duration) with its settings, "
                "or fuse, or adapt. `front_end` belongs at the top of the config."
            )
        usual = AUGMENTED if method in TRAINS_AUGMENTED else None
        train = validated(_Training, {"train": settings.pop("train", usual)}, at).train
        shared = {"seed": self._study.seed, "front_end": self._study.front_end}
        system = validated(method_class(method), shared | settings, at)
        return Recipe(describe(system), system.features, {name: 1.0}, train)

    def _fused(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Fuse, entry, ("systems", name))
        first, second = (self[part] for part in given.fuse)
        if (
            (first.features, first.train) != (second.features, second.train)
            or first.stream
            or second.stream
        ):
            raise EarmarkError(f"systems.{name}: fuse two variants of one method, trained alike.")
        weights: dict[str, float] = defaultdict(float)
        for part, share in ((first, given.weight), (second, 1 - given.weight)):
            for leaf, weight in part.trained.items():
                weights[leaf] += share * weight
        spec = {key: first.spec[key] for key in ("front_end", "seed")} | {
            "method": "fusion",
            "parts": [self[leaf].spec for leaf in weights],
            "weights": list(weights.values()),
        }
        return Recipe(spec, first.features, dict(weights), first.train)

    def _adapted(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Adapt, entry, ("systems", name))
        base = self[given.adapt]
        if base.spec["method"] != "robust" or base.stream:
            raise EarmarkError(f"systems.{name}: only a system of the method robust can adapt.")
        return Recipe(base.spec, base.features, base.trained, base.train, given.stream)
