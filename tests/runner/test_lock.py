import errno
import fcntl
import os
import socket
import subprocess

import pytest

from earmark.errors import EarmarkError
from earmark.runner.lock import claim_snakemake_locks, exclusive_run


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.fixture
def without_locks(monkeypatch):
    def lockf(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "lockf", lockf)


def snakemake_starts(folder):
    """Its lock, and a job's half-written output."""
    files = [folder / ".snakemake/locks/0.output.lock", folder / "results/a/.partial-1.csv"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("results/a/b.csv\n")
    return files


def leave_token(folder, process, host):
    (folder / ".snakemake").mkdir(exist_ok=True)
    (folder / ".snakemake/earmark.lock").write_text(f"5eed {process} {host}")
    return folder / ".snakemake/earmark.lock"


def test_a_dead_runs_leavings_are_cleared(tmp_path):
    with exclusive_run(tmp_path):
        files = snakemake_starts(tmp_path)
        claim_snakemake_locks(tmp_path)
    with exclusive_run(tmp_path):
        assert not any(file.exists() for file in files)


def test_a_stale_token_gives_no_right_to_a_plain_snakemakes_files(tmp_path):
    leave_token(tmp_path, 1, socket.gethostname())
    files = snakemake_starts(tmp_path)
    with pytest.raises(EarmarkError, match="started as `snakemake`"), exclusive_run(tmp_path):
        pass
    assert all(file.exists() for file in files)
    with exclusive_run(tmp_path, unlock=True):
        assert not any(file.exists() for file in files)


def test_losing_a_race_to_a_plain_snakemake_leaves_its_files(tmp_path):
    with pytest.raises(KeyError), exclusive_run(tmp_path):
        files = snakemake_starts(tmp_path)
        raise KeyError
    assert all(file.exists() for file in files)


def test_without_locks_a_live_run_holds_the_folder_and_a_dead_one_does_not(tmp_path, without_locks):
    with subprocess.Popen(["true"]) as ended:
        leave_token(tmp_path, ended.pid, socket.gethostname())
    with (
        exclusive_run(tmp_path),
        pytest.raises(EarmarkError, match=f"process {os.getpid()}"),
        exclusive_run(tmp_path),
    ):
        pass


def test_a_run_on_another_host_holds_the_folder_until_it_falls_silent(tmp_path):
    token = leave_token(tmp_path, 1, "login2")
    with pytest.raises(EarmarkError, match="on login2"), exclusive_run(tmp_path):
        pass
    os.utime(token, (0, 0))
    with exclusive_run(tmp_path):
        assert "login2" not in token.read_text()
