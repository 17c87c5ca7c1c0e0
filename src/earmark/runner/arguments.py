"""Arguments that change a study: `--config KEY=VALUE`.

Values are read as text. Snakemake would make 202410 of 2024_10, and 1.1 of 1.10.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from earmark.errors import EarmarkError
from earmark.study.config_files import merged

_ENTRY = re.compile(r"([A-Za-z_][\w-]*)=(.*)", re.DOTALL)
_STRUCTURED = re.compile(r"\[.*\]|\{.*\}|\".*\"|'.*'", re.DOTALL)


def parse_overrides(entries: Iterable[str]) -> dict[str, Any]:
    """Lists, mappings and quoted text are YAML. The config's schema gives values their types."""
    overrides: dict[str, Any] = {}
    for entry in entries:
        if not (match := _ENTRY.fullmatch(entry)):
            raise EarmarkError(f"--config: '{entry}' sets nothing. Write it as KEY=VALUE.")
        key, text = match.groups()
        value = text or None
        if _STRUCTURED.fullmatch(text.strip()):
            try:
                value = yaml.load(text, yaml.BaseLoader)
            except yaml.YAMLError:
                raise EarmarkError(f"--config: {key} is not valid YAML. Correct it.") from None
        overrides = merged(overrides, {key: value})
    return overrides


def as_arguments(overrides: Mapping[str, Any]) -> list[str]:
    """Entries that Snakemake reads back unchanged, here and on a cluster's nodes."""
    # The spaces keep it from stripping the quotes.
    return [
        f"{key}=" if value is None else f"{key}= {json.dumps(value, ensure_ascii=False)} "
        for key, value in overrides.items()
    ]
