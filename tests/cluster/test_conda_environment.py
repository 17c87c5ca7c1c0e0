import tomllib

import made
import yaml
from packaging.requirements import Requirement


def test_the_light_install_has_the_same_pins():
    light, full = (
        {line.split(" ;")[0] for line in (made.CHECKOUT / "envs" / name).read_text().splitlines()}
        for name in ("detect.txt", "requirements.txt")
    )
    assert set() < light < full


def test_the_conda_environment_holds_what_earmark_requires_as_make_installs_it():
    """A job would take a missing package from the host."""
    python, _, pip = yaml.safe_load((made.CHECKOUT / "envs/earmark.yaml").read_text())[
        "dependencies"
    ]
    project = tomllib.loads((made.CHECKOUT / "pyproject.toml").read_text())["project"]
    needed = (made.CHECKOUT / ".python-version").read_text().strip()
    assert (python, project["requires-python"]) == (f"python {needed}.*", f">={needed}")
    required = {Requirement(line).name for line in project["dependencies"]}
    assert {Requirement(line).name for line in pip["pip"]} == required - {"snakemake"}
    assert set(pip["pip"]) <= set(
        (made.CHECKOUT / "envs/requirements.txt").read_text().splitlines()
    )
