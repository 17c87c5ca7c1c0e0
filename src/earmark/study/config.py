"""The config file's schema. docs/config.md describes it for users."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from annotated_types import Ge, Gt, Interval, MinLen
from pydantic import AfterValidator, BeforeValidator, field_validator, model_validator

from earmark.corpus.splits import Split
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.experiment.metrics import Task
from earmark.features.front_end import FrontEnd
from earmark.scenes.conditions import AUGMENTED, CLEAN, COPIES, MATCHED, Condition
from earmark.scoring.error_rates import FALSE_ALARM_COST, MISS_COST
from earmark.study.config_files import Strict, merged, read_yaml, validated

VERSION = 1
DATA_DIR = "$data_dir"  # may begin any path of a corpus, noise or room


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,79}", text):
        raise ValueError("a name may hold up to 80 letters, digits, _ and -. Rename it")
    return text


def _condition_part(text: str) -> str:
    if not re.fullmatch(r"\w{1,80}", text):
        raise ValueError("this name goes into conditions, so use only letters, digits and _")
    return text


def _condition(text: str) -> str:
    try:
        return text if text in (AUGMENTED, MATCHED) else Condition.parse(text).name
    except EarmarkError as error:
        raise ValueError(str(error)) from None


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.PatternError as error:
        raise ValueError(f"it is no regular expression ({error}). Correct it") from None


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _path_shorthand(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _without_repeats(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


Seed = Annotated[int, Interval(ge=0, lt=2**32)]
Name = Annotated[str, AfterValidator(_name)]
SourceName = Annotated[str, AfterValidator(_condition_part)]
ConditionName = Annotated[str, AfterValidator(_condition)]
Names = Annotated[list[str], BeforeValidator(_one_or_more), AfterValidator(_without_repeats)]
Conditions = Annotated[
    list[ConditionName], MinLen(1), BeforeValidator(_one_or_more), AfterValidator(_without_repeats)
]


class SourceConfig(Strict):
    """Recordings on disk, or a generator's name."""

    path: str | None = None
    root: str | None = None
    generate: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.generate is None):
            raise ValueError("give either path or generate")
        return self


class NoiseConfig(SourceConfig):
    held_out: bool = False  # no training may use it, so detectors are tested on all of it


class RoomConfig(Strict):
    path: str
    root: str | None = None


class CorpusConfig(SourceConfig):
    target: str | None = None
    annotated: bool | None = None
    exclude: Names = []
    folds: Annotated[int, Ge(2)] | None = None
    group_pattern: str | None = None
    columns: dict[str, str | None] = {}
    labels: dict[str, str | None] = {}


class ClaimConfig(Strict):
    claim: str
    better: str
    than: Annotated[Names, MinLen(1)]
    test: Conditions | None = None
    metric: str | None = None


class DetectionConfig(Strict):
    others_per_hour: Annotated[float, Interval(ge=1, le=3600)] = 120.0


class ExperimentConfig(Strict):
    corpus: str
    systems: Annotated[Names, MinLen(1)]
    title: str = ""
    paper: str = ""
    task: Task | None = None
    split: Split = Split()
    train: Conditions = [CLEAN]
    test: Conditions = [CLEAN]
    claims: list[ClaimConfig] = []
    detection: DetectionConfig | None = None

    @field_validator("detection", mode="before")
    @classmethod
    def _bare_key_means_defaults(cls, value: Any) -> Any:
        return {} if value is None else value


class SurveyConfig(Strict):
    recordings: str
    model: str
    sites: Annotated[str, AfterValidator(_pattern)] | None = None
    threshold: Annotated[float, Interval(ge=0, le=1)] | None = None
    verdicts: str | None = None


class Augmentation(Strict):
    noises: Names = []
    copies: Annotated[int, Interval(ge=1, le=100)] = COPIES


class Costs(Strict):
    miss: Annotated[float, Gt(0)] = MISS_COST
    false_alarm: Annotated[float, Gt(0)] = FALSE_ALARM_COST


class Study(Strict):
    version: int = VERSION
    name: Name = "study"
    seed: Seed = 0
    data_dir: str = "data"
    downloads: str | None = None
    published: str | None = None
    corpora: dict[Name, Annotated[CorpusConfig, BeforeValidator(_path_shorthand)]] = {}
    noises: dict[SourceName, Annotated[NoiseConfig, BeforeValidator(_path_shorthand)]] = {}
    rooms: dict[SourceName, Annotated[RoomConfig, BeforeValidator(_path_shorthand)]] = {}
    augmentation: Augmentation = Augmentation()
    front_end: FrontEnd = FrontEnd()
    dcf: Costs = Costs()
    systems: dict[Name, dict[str, Any]] = {}
    experiments: dict[Name, ExperimentConfig] = {}
    surveys: dict[Name, SurveyConfig] = {}
    only: Names = []

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not (self.experiments or self.surveys):
            raise ValueError("experiments: this key is required, or else surveys. Add one")
        return self

    def narrowed(self) -> Self:
        """With just the experiments and surveys that `only` names, if it names any."""
        known = self.experiments.keys() | self.surveys.keys()
        raise_all([f"only: {unknown('name', one, known)}" for one in self.only if one not in known])
        kept = {
            key: {name: one for name, one in getattr(self, key).items() if name in self.only}
            for key in ("experiments", "surveys")
        }
        return self.model_copy(update=kept) if self.only else self


def load_study(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Study:
    """Merge `files`, then `overrides`. Every path in the result is absolute."""
    document: dict[str, Any] = {"data_dir": _absolute("data", files[0].parent)}
    for file in files:
        document = merged(document, anchored(read_yaml(file), file.parent))
    document = merged(document, anchored(overrides or {}, Path()))
    try:
        if str(document.get("version", VERSION)) != str(VERSION):
            raise EarmarkError(f"version: this earmark reads version {VERSION}. Upgrade earmark.")
        return validated(
            Study, {key: value for key, value in document.items() if value is not None}
        ).narrowed()
    except EarmarkError as error:
        raise EarmarkError(f"{files[-1]}: {error}") from None


def _absolute(path: Any, folder: Path) -> Any:
    if not isinstance(path, str | int) or str(path).startswith(DATA_DIR):
        return path
    return os.path.normpath(folder.resolve() / Path(str(path).replace("\\", "/")).expanduser())


def anchored(document: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Resolve paths against the folder of the file that names them."""
    result = dict(document)
    for key in {"data_dir", "downloads", "published"} & result.keys():
        result[key] = _absolute(result[key], folder)
    for section in ("corpora", "noises", "rooms"):
        if isinstance(result.get(section), Mapping):
            sources = result[section].items()
            result[section] = {
                name: _anchored_keys(_path_shorthand(source), ("path", "root"), folder)
                for name, source in sources
            }
    if isinstance(result.get("surveys"), Mapping):
        result["surveys"] = {
            name: _anchored_keys(survey, ("recordings", "model", "verdicts"), folder)
            for name, survey in result["surveys"].items()
        }
    return result


def _anchored_keys(entry: Any, keys: Sequence[str], folder: Path) -> Any:
    if not isinstance(entry, Mapping):
        return entry
    return {key: _absolute(value, folder) if key in keys else value for key, value in entry.items()}
