"""YAML in, validated objects out, with errors in users' words."""

import dataclasses
import re
import typing
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from earmark.errors import EarmarkError, raise_all, unknown
from earmark.storage.files import read_text

MAX_CONFIG_MEGABYTES = 1
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_CONSTANTS = {"true": True, "false": False, "null": None}


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


class _TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Leaves scalars as text for the schema to type, so labels such as 007 and no survive."""

    yaml_implicit_resolvers: typing.ClassVar[dict[Any, Any]] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                problem = f"the key '{key.value}' appears twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        mapping: dict[Hashable, Any] = super().construct_mapping(node, deep)
        return mapping


_TextLoader.add_implicit_resolver(
    "tag:yaml.org,2002:null", re.compile("^(~|null|)$"), ["~", "n", ""]
)
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_CONFIG_MEGABYTES, "List clips in a CSV instead.")
    try:
        document = yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it is not YAML")
        raise EarmarkError(
            f"{where}: {problem}. Correct the YAML: indent with spaces, and put single quotes "
            "around text that holds punctuation."
        ) from None
    if not isinstance(document, dict):
        raise EarmarkError(f"{path}: it holds no settings. `earmark init` writes a config.")
    return document


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def flattened(settings: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its key, a nested one as `front_end.hop`."""
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{within}{key}.")
        else:
            yield f"{within}{key}", value


def typed(value: Any) -> Any:
    """For settings that have no schema: text that reads as a number, true, false or null is one."""
    if isinstance(value, Mapping):
        return {key: typed(one) for key, one in value.items()}
    if isinstance(value, list):
        return [typed(one) for one in value]
    if not isinstance(value, str):
        return value
    if _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    # Python's spelling, too. In lower case it is an option of many estimators.
    return None if value == "None" else _CONSTANTS.get(value.lower(), value)


def validated[Schema](schema: type[Schema], data: Any, at: Sequence[str] = ()) -> Schema:
    """Build a model or dataclass from `data`, which lies under the keys `at`."""
    try:
        if issubclass(schema, BaseModel):
            return schema.model_validate(data)
        adapter = _adapter(typing.cast(Hashable, schema))
        return typing.cast(Schema, adapter.validate_python([data])[0])
    except ValidationError as error:
        skip = not issubclass(schema, BaseModel)
        raise_all(
            [_explain(schema, problem, problem["loc"][skip:], at) for problem in error.errors()]
        )
        raise


@cache
def _adapter(schema: Any) -> TypeAdapter[Any]:
    """Inside a Strict tuple, a plain dataclass refuses unknown keys too."""
    return TypeAdapter(tuple[schema], config=Strict.model_config)


def _explain(
    schema: type, problem: Mapping[str, Any], keys: Sequence[Any], at: Sequence[str]
) -> str:
    place = ".".join(str(key) for key in (*at, *keys) if key != "[key]")
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{place}: {unknown('key', str(keys[-1]), _keys_under(schema, keys[:-1]))}"
    if problem["type"] == "missing":
        return f"{place}: this key is required. Add it."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    given = (
        f", not '{problem['input']}'"
        if message.startswith("Input") and isinstance(problem["input"], str)
        else ""
    )
    return f"{place}: {message}{given}." if place else f"{message}."


def _keys_under(schema: Any, keys: Sequence[Any]) -> list[str]:
    """The valid keys at a place in a schema."""
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        fields: dict[str, Any] = {
            name: field.annotation for name, field in schema.model_fields.items()
        }
    elif dataclasses.is_dataclass(schema):
        fields = {field.name: field.type for field in dataclasses.fields(schema)}
    elif typing.get_origin(schema) in (dict, list):
        return _keys_under(typing.get_args(schema)[-1], keys[1:])
    else:
        return _keys_under(typing.get_args(schema)[0], keys)  # Annotated[X, ...] or X | None
    return _keys_under(fields[keys[0]], keys[1:]) if keys else list(fields)
