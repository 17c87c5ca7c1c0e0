"""A study's systems by name: the built-in ones, with the config's changes and additions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval
from pydantic import BeforeValidator

from earmark.audio.recording import MAX_RATE, MIN_RATE
from earmark.detection.finder import FINDERS, FinderSpec, describe_finder
from earmark.errors import EarmarkError, unknown
from earmark.features.front_end import KINDS, FrontEnd
from earmark.methods.system import METHODS, Spec, System, describe
from earmark.scenes.conditions import AUGMENTED, Condition
from earmark.study.config import ConditionName, Names, Seed, Study
from earmark.study.config_files import Strict, merged, read_yaml, typed, validated
from earmark.study.digests import digest, source_digest
from earmark.study.sweeps import variants
from earmark.usercode import is_reference

VECTORS = "vectors."  # begins the name of features that are pooled, or are a user's

_ORIGINS = {"method", "fuse", "adapt"}
_TAKES_ANY_FEATURES = "robust"
_UNLIKE_PARTS = "its parts differ in features or training, or one adapts or is your own"


class _Fuse(Strict):
    fuse: tuple[str, str]
    weight: Annotated[float, Interval(ge=0, le=1)] = 0.5  # of the first
    standardise: bool | None = None


class _Adapt(Strict):
    adapt: str
    stream: Literal["shuffled", "sorted"] = "shuffled"


def _name_shorthand(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _with_finder_in_full(entry: dict[str, Any]) -> dict[str, Any]:
    """So that merging keeps both a finder's name and its settings."""
    return entry | {"finder": _name_shorthand(entry["finder"])} if "finder" in entry else entry


class _Shared(Strict):
    """What any method's entry may hold besides its own settings."""

    train: ConditionName | None = None
    noises: Names | None = None
    finder: Annotated[dict[str, Any], BeforeValidator(_name_shorthand)] = {}
    front_end: dict[str, Any] = {}
    features: str | None = None
    seed: Seed | None = None
    rate: Annotated[int, Interval(ge=MIN_RATE, le=MAX_RATE)] | None = None


@dataclass(frozen=True)
class Recipe:
    """How a system's scores and events come about."""

    spec: Spec  # what `earmark train` would build; with `features`, only a study can
    finder: FinderSpec
    features: str  # their kind, with a digest if its settings are not the study's
    trained: dict[str, float]  # the systems whose models or scores it uses, and their weights
    train: str | None = None  # a training condition of its own
    noises: list[str] | None = None  # in place of the study's augmentation noises
    stream: str | None = None  # set if it adapts
    code: dict[str, str] = field(default_factory=dict)  # digests of a user's method and features
    unstorable: str = ""  # why no model file can hold it, if none can
    rate: int | None = None  # at which its models hear, if not the one that their events call for

    @property
    def kind(self) -> str:
        if "parts" in self.spec:
            return "fused"
        return "adapted" if self.stream else "unstored" if self.unstorable else "trained"

    @property
    def methods(self) -> list[str]:
        """Its own, then those of any systems that it fuses; but none of a user's."""
        methods = (spec["method"] for spec in (self.spec, *self.spec.get("parts", ())))
        return [method for method in methods if not is_reference(method)]

    @property
    def suits_many_copies(self) -> bool:
        return not self.methods or METHODS[self.methods[-1]].trains_augmented


class Catalogue:
    def __init__(self, study: Study, folders: Sequence[str]) -> None:
        """`folders` hold the config files, and so may hold the user's modules."""
        self._study, self.folders = study, list(folders)
        self._entries = read_yaml(Path(__file__).with_name("systems.yaml"))
        for name, entry in study.systems.items():
            self._entries[name] = (
                entry if _ORIGINS & entry.keys() else self._entries.get(name, {}) | entry
            )
        self._recipes: dict[str, Recipe] = {}
        self._resolving: set[str] = set()
        self.sweeps: dict[str, dict[str, Any]] = {}  # each variant's base, and its settings
        self._variants = {name: self._add_variants(name) for name in study.systems}
        self.configured = {one: self[one] for name in study.systems for one in self.named(name)}

    def named(self, name: str) -> list[str]:
        """The systems that `name` stands for: its variants if it is swept, or else itself."""
        return self._variants.get(name) or [name]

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
        recipes = self.configured.values()
        return next(one for one in recipes if one.features == features and one.kind != "fused")

    def parts(self, name: str, train: str) -> list[tuple[str, str]]:
        """The systems in its `trained`, each with its training when `name` has `train`."""
        fused = self[name].kind == "fused"
        return [(one, (fused and self[one].train) or train) for one in self[name].trained]

    def trainings(self, name: str, train: str) -> list[tuple[str, str]]:
        """The same, but down to the systems that train: a part that adapts stands for its base."""
        return [*self.parts(*part) for part in self.parts(name, train)]

    def training_noises(self, name: str, train: str) -> list[str]:
        noises_used: set[str | None] = set()
        for system, condition in self.trainings(name, train):
            if condition != AUGMENTED:
                noises_used.add(Condition.parse(condition).noise)
            else:
                own = self[system].noises
                noises_used.update(self._study.augmentation.noises if own is None else own)
        return sorted(filter(None, noises_used))

    def require_storable(self, name: str, use: str) -> None:
        if reason := self[name].unstorable:
            raise EarmarkError(
                f"{name} cannot {use}, since no model file can hold it: {reason}. "
                "Compare it in an experiment on clips, or name another system."
            )

    def _add_variants(self, name: str) -> list[str]:
        entry = self._entries[name] = dict(self._entries[name])
        if not (sweep := entry.pop("sweep", None)):
            return []
        for variant in (found := variants(name, sweep)):
            changed = map(_with_finder_in_full, (entry, *variant.changes))
            self._entries[variant.name] = reduce(merged, changed)
            self.sweeps[variant.name] = {"of": name, "settings": variant.settings}
        return [variant.name for variant in found]

    def _trained(self, name: str, entry: dict[str, Any]) -> Recipe:
        study, at, settings = self._study, ("systems", name), dict(entry)
        method = str(settings.pop("method", ""))
        if method not in METHODS.offered and not is_reference(method):
            raise EarmarkError(
                f"systems.{name}: {unknown('method', method, METHODS.offered)} "
                "Give a method, or your own as module:Class, with its settings; or fuse, or adapt."
            )
        keys = _Shared.model_fields.keys() & settings.keys()
        keys -= {"rate"} if is_reference(method) else set()  # that would be a setting of its own
        shared = validated(_Shared, {key: settings.pop(key) for key in keys}, at)
        seed = study.seed if shared.seed is None else shared.seed
        front_end = validated(
            FrontEnd, asdict(study.front_end) | shared.front_end, (*at, "front_end")
        )
        common = {"seed": seed, "front_end": asdict(front_end)}
        traits = System if is_reference(method) else METHODS[method]
        if is_reference(method):
            features = shared.features or METHODS[_TAKES_ANY_FEATURES].features
            spec = common | {"method": method, "settings": typed(settings), "features": features}
        else:
            features = shared.features or traits.features
            spec = describe(validated(METHODS[method], common | settings, at))
            if features != traits.features:
                spec["features"] = features
                if method != _TAKES_ANY_FEATURES:
                    raise EarmarkError(
                        f"systems.{name}.features: {method} has its own. Give other features to "
                        f"{_TAKES_ANY_FEATURES}, or to a classifier of yours."
                    )
        finder_settings = {"name": traits.finder, "seed": seed} | shared.finder
        finder = validated(
            FINDERS[str(finder_settings.pop("name"))], finder_settings, (*at, "finder")
        )
        usual = AUGMENTED if traits.trains_augmented or shared.noises else None
        train = shared.train if "train" in keys else usual
        if shared.noises is not None and train != AUGMENTED:
            raise EarmarkError(f"systems.{name}: `noises` needs `train: {AUGMENTED}`.")
        own = "features" in spec
        return Recipe(
            spec,
            describe_finder(finder),
            self._features(name, features, front_end, as_vectors=own),
            {name: 1.0},
            train,
            None if shared.noises is None else sorted(shared.noises),
            code=self._code(name, spec),
            unstorable="it has a classifier or features of your choosing" if own else "",
            rate=shared.rate,
        )

    def _code(self, name: str, spec: Spec) -> dict[str, str]:
        digests = {}
        for key in ("method", "features"):
            if is_reference(spec.get(key, "")):
                try:
                    digests[key] = source_digest(spec[key], self.folders)
                except EarmarkError as error:
                    raise EarmarkError(f"systems.{name}.{key}: {error}") from None
        return digests

    def _features(self, name: str, features: str, front_end: FrontEnd, as_vectors: bool) -> str:
        if is_reference(features):
            return VECTORS + features.replace(":", ".")
        if features not in KINDS:
            raise EarmarkError(
                f"systems.{name}.features: {unknown('front end', features, KINDS)} "
                "Name your own as module:function."
            )
        stem = VECTORS + features if as_vectors and KINDS[features].frames else features
        own, usual = (one.read_by(features) for one in (front_end, self._study.front_end))
        return stem if own == usual else f"{stem}-{digest(own)[:8]}"

    def _fused(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Fuse, entry, ("systems", name))
        weights: dict[str, float] = defaultdict(float)
        for part, part_weight in zip(given.fuse, (given.weight, 1 - given.weight), strict=True):
            inner = self[part].trained if self[part].kind == "fused" else {part: 1.0}
            for leaf, weight in inner.items():
                weights[leaf] += part_weight * weight
        first, *_ = leaves = [self[leaf] for leaf in weights]
        alike = len({(one.features, one.train, str(one.noises)) for one in leaves}) == 1
        storable = alike and all(one.kind == "trained" for one in leaves)
        # Variants of one method score on one scale, and Lei and Mak add them as they are.
        one_scale = storable and len({one.spec["method"] for one in leaves}) == 1
        asked = any(self[part].spec.get("standardise") for part in given.fuse)
        usual = asked or not one_scale
        spec = {key: first.spec[key] for key in ("front_end", "seed")} | {
            "method": "fusion",
            "parts": [one.spec for one in leaves],
            "weights": list(weights.values()),
            "standardise": usual if given.standardise is None else given.standardise,
        }
        return replace(
            first,
            spec=spec,
            trained=dict(weights),
            train=first.train if all(one.train for one in leaves) else None,
            stream=None,
            code={},
            unstorable="" if storable else _UNLIKE_PARTS,
        )

    def _adapted(self, name: str, entry: dict[str, Any]) -> Recipe:
        given = validated(_Adapt, entry, ("systems", name))
        base = self[given.adapt]
        if base.kind != "trained" or not METHODS[base.spec["method"]].adapts_to:
            raise EarmarkError(f"systems.{name}: {given.adapt} cannot adapt. Name another system.")
        return replace(base, stream=given.stream)
