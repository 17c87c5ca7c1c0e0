import logging
import os
import re
import subprocess
import sys

import made
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from snakemake import cli

from earmark.parallel import ONE_THREAD
from earmark.runner import launch
from earmark.runner.arguments import as_arguments, parse_overrides
from earmark.runner.progress import JobProgress
from earmark.study.layout import DEMO, WORKFLOW, default_config


@given(st.text("019_.e-+ :#,xTrue/é🔔", min_size=1))
@example("2024_10")
@example("1.10")
@example("007")
@example("True")
@example("nan")
@example("[old] takes")
def test_a_config_value_reaches_snakemake_as_it_was_typed(text):
    overrides = parse_overrides([f"data_dir={text}"])
    assert overrides == cli.parse_config(as_arguments(overrides)) == {"data_dir": text}
    assert parse_overrides(as_arguments(overrides)) == overrides


def test_config_values_may_be_nested_or_empty():
    overrides = parse_overrides(["corpora={a: {path: 1_0}}", "corpora={b: c}", "published="])
    expected = {"corpora": {"a": {"path": "1_0"}, "b": "c"}, "published": None}
    assert overrides == cli.parse_config(as_arguments(overrides)) == expected


def test_the_demo_is_announced_and_yields_to_a_config_of_either_spelling(tmp_path):
    assert "the demo study" in made.earmark("run", "--list-rules", cwd=tmp_path).stderr
    assert default_config(tmp_path) == DEMO
    for name in ("config.yml", "config.yaml"):
        (tmp_path / name).touch()
        assert default_config(tmp_path) == tmp_path / name


@pytest.mark.parametrize("arguments", [["--profile", "slurm"], ["--profile=slurm"]])
def test_a_users_own_slurm_profile_comes_first(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    assert launch._with_slurm_profile(arguments)[-1].endswith(str(WORKFLOW / "profiles/slurm"))
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm/config.yaml").write_text("jobs: 7")
    assert launch._with_slurm_profile(arguments) == arguments


def test_slurm_submissions_are_limited_to_a_small_node_on_a_large_host(monkeypatch):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    monkeypatch.setattr(cli, "available_cpu_count", lambda: 128)
    profile = ["--profile", str(WORKFLOW / "profiles/slurm")]
    _, options = launch._parse(profile)
    assert options.cores == 4
    assert options.resources["mem_mb"].value <= 8000
    assert launch._parse([*profile, "--cores", "16"])[1].cores == 16
    assert launch._parse([])[1].cores == 128


def test_log_records_of_an_unknown_shape_pass_through(tmp_path):
    record = logging.makeLogRecord({"event": "progress", "renamed": 3})
    assert JobProgress(tmp_path).filter(record)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a job server")
def test_the_job_server_preloads_without_an_error_or_a_thread():
    """After an error it would carry on, slowly. With a thread it could not fork safely."""
    code = "import os, earmark.runner.preloaded; print(len(os.listdir('/proc/self/task')))"
    threads = subprocess.check_output([sys.executable, "-c", code], env=os.environ | ONE_THREAD)
    assert int(threads) == 1


def test_the_slurm_profile_groups_only_rules_that_exist():
    """Snakemake would ignore a stale name, and submit that rule's jobs one by one."""
    profile = yaml.safe_load((WORKFLOW / "profiles/slurm/profile.yaml").read_text())
    rules = "".join(file.read_text() for file in WORKFLOW.glob("rules/*.smk"))
    assert set(profile["groups"]) <= set(re.findall(r"^rule (\w+):", rules, re.MULTILINE))
