import re
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]
PURE_PYTHON = {"pygments", "rich", "snakemake", "typer"}  # these may come from the host
CONDA_NAMES = {
    "huggingface-hub": "huggingface_hub",
    "matplotlib": "matplotlib-base",
    "soundfile": "pysoundfile",
    "soxr": "soxr-python",
}


def test_the_conda_environment_holds_what_earmark_requires():
    """A job would take a missing package from the host, whose Python may be another version."""
    lines = yaml.safe_load((ROOT / "envs/earmark.yaml").read_text())["dependencies"]
    listed = dict(re.match(r"(\S+) ?(\S*)", line).groups() for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for required in map(Requirement, project["dependencies"]):
        if required.name not in PURE_PYTHON:
            bounds = listed[CONDA_NAMES.get(required.name, required.name)]
            assert not bounds or SpecifierSet(bounds) == required.specifier
