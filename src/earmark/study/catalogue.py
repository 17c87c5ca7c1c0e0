"""A study's systems by name: the built-in ones, with the config's changes and additions."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval
from pydantic import BeforeValidator

from earmark.detection.registry import FINDERS, FinderSpec, describe_finder
from earmark.errors import EarmarkError, unknown
from earmark.methods.base import System
from earmark.methods.registry import METHODS, Spec, describe
from earmark.scenes.names import AUGMENTED
from earmark.study.config import ConditionName, Names, Study
from earmark.study.fingerprints import digest
from earmark.study.reading import Strict, merged, read_yaml, validated
from earmark.study.sweeps import variants

_KINDS = {"method", "fuse", "adapt"}


class _Fuse(Strict):
    fuse: tuple[str, str]
    weight: Annotated[float, Interval(ge=0, le=1)] = 0.5  # of the first


class _Adapt(Strict):
    adapt: str
    stream: Literal["shuffled", "sorted"] = "shuffled"


def _name_shorthand(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


class _Shared(Strict):
    """What any method's entry may hold besides its own settings."""

    train: ConditionName | None = None
    noises: Names | None = None
    finder: Annotated[dict[str, Any], BeforeValidator(_name_shorthand)] = {}
    front_end: dict[str, Any] = {}


@dataclass(frozen=True)
class Recipe:
    """How a system's scores and events come about."""

    spec: Spec  # what `earmark train` would build
    finder: FinderSpec
    features: str  # their kind, with a digest if its settings are not the study's
    trained: dict[str, float]  # the systems whose fold models it uses, and their weights
    train: str | None = None  # a training condition of its own
    noises: list[str] | None = None  # in place of the study's augmentation noises
    stream: str | None = None  # set if it adapts

    @property
    def kind(self) -> str:
        return "adapted" if self.stream else "fused" if "parts" in self.spec else "trained"

    @property
    def methods(self) -> list[str]:
        """Its own, then those of any systems that it fuses."""
        return [spec["method"] for spec in (self.spec, *self.spec.get("parts", ()))]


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
        self.sweeps: dict[str, dict[str, Any]] = {}  # each variant's base, and its settings
        for name in study.systems:
            self._add_variants(name)
        self.configured = {one: self[one] for name in study.systems for one in self.named(name)}

    def named(self, name: str) -> list[str]:
        """The systems that `name` stands for: its variants if it is swept, or else itself."""
        return [one for one, sweep in self.sweeps.items() if sweep["of"] == name] or [name]

    def __getitem__(self, name: str) -> Recipe:
        if (first := self.named(name)[0]) != name:
            raise EarmarkError(
                f"{name} is swept, so it cannot be fused, adapted or deployed as a whole. "
                f"Name one of its variants, such as {first}."
            )
        if name not in self._entries:
            raise EarmarkError(unknown("system", name, self._entries))
        if name not in self._recipes:
            if name in self._resolving:
                raise EarmarkError(f"systems.{name}: it is built from itself. Name other systems.")
            self._resolving.add(name)
            entry = self._entries[name]
            if "fuse" in entry:
                self._recipes[name] = self._fused(name, entry)
            elif "adapt" in entry:
                self._recipes[name] = self._adapted(name, entry)
            else:
                self._recipes[name] = self._trained(name, entry)
        return self._recipes[name]

    def with_features(self, features: str) -> Recipe:
        """A system whose `features` have this name."""
        return next(one for one in self.configured.values() if one.features == features)

    def _add_variants(self, name: str) -> None:
        entry = self._entries[name] = dict(self._entries[name])
        if not (sweep := entry.pop("sweep", None)):
            return
        if "finder" in entry:
            entry["finder"] = _name_shorthand(entry["finder"])
        for variant in variants(name, sweep):
            self._entries[variant.name] = merged(entry, variant.changes)
            self.sweeps[variant.name] = {"of": name, "settings": variant.settings}

    def _trained(self, name: str, entry: dict[str, Any]) -> Recipe:
        study, at, settings = self._study, ("systems", name), dict(entry)
        if (method := str(settings.pop("method", ""))) not in METHODS.offered:
            raise EarmarkError(
                f"systems.{name}: {unknown('method', method, METHODS.offered)} "
                "Give a method with its settings, or fuse, or adapt."
            )
        keys = _Shared.model_fields.keys() & settings.keys()
        shared = validated(_Shared, {key: settings.pop(key) for key in keys}, at)
        defaults = {"seed": study.seed, "front_end": asdict(study.front_end) | shared.front_end}
        system = validated(METHODS[method], defaults | settings, at)
        finding = {"name": system.finder, "seed": system.seed} | shared.finder
        finder = validated(FINDERS[str(finding.pop("name"))], finding, (*at, "finder"))
        usual = AUGMENTED if system.trains_augmented or shared.noises else None
        train = shared.train if "train" in keys else usual
        if shared.noises is not None and train != AUGMENTED:
            raise EarmarkError(f"systems.{name}: `noises` needs `train: {AUGMENTED}`.")
        noises = None if shared.noises is None else sorted(shared.noises)
        features = self._features(system)
        return Recipe(
            describe(system), describe_finder(finder), features, {name: 1.0}, train, noises
        )

    def _features(self, system: System) -> str:
        own, usual = (
            one.read_by(system.features) for one in (system.front_end, self._study.front_end)
        )
        return system.features if own == usual else f"{system.features}-{digest(own)[:8]}"

    def _fused(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Fuse, entry, ("systems", name))
        first, second = parts = [self[part] for part in given.fuse]
        alike = len({(part.features, part.train, str(part.noises)) for part in parts}) == 1
        if not alike or first.stream or second.stream:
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
        return replace(first, spec=spec, trained=dict(weights))

    def _adapted(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Adapt, entry, ("systems", name))
        base = self[given.adapt]
        if not METHODS[base.spec["method"]].adapts_to or base.stream:
            raise EarmarkError(f"systems.{name}: {given.adapt} cannot adapt. Name another system.")
        return replace(base, stream=given.stream)
