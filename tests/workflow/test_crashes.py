import os
import signal
import subprocess
import sys
import time

import made
import pytest

ONE_JOB = "results/tiny/work/noises/road.npy"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    made.save_config(folder, made.tiny_study(folder))
    made.earmark("run", cwd=folder)
    return made.result_files(folder)


@pytest.fixture
def folder(tmp_path):
    made.save_config(tmp_path, made.tiny_study(tmp_path))
    return tmp_path


def running(folder, rule):
    """A run that has just started a job of `rule`."""
    process = subprocess.Popen(
        [*made.INTERRUPTIBLE, "run"],
        cwd=folder,
        start_new_session=True,
        stderr=subprocess.PIPE,
        text=True,
    )
    while not any(folder.glob(f"results/tiny/logs/{rule}/**/*.log")):
        assert process.poll() is None
        time.sleep(0.002)
    return process


@pytest.mark.parametrize(
    ("rule", "send", "number"),
    [
        ("build_manifest", os.kill, signal.SIGKILL),
        ("train_folds", os.killpg, signal.SIGKILL),
        ("draw_figures", os.kill, signal.SIGKILL),
        ("extract_features", os.killpg, signal.SIGINT),
    ],
    ids=["jobs orphaned early", "all killed", "jobs orphaned late", "ctrl-c"],
)
def test_the_next_run_finishes_with_the_same_results(folder, expected, rule, send, number):
    with running(folder, rule) as process:
        send(process.pid, number)
        assert process.wait() != 0
        made.earmark("run", cwd=folder)
        assert "Traceback" not in process.stderr.read()
    assert made.result_files(folder) == expected


def test_a_disk_that_refuses_writes_is_reported_and_recovered_from(folder, expected):
    capped = made.earmark_after("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (2**20, 2**20))")
    assert (
        "could not be written" in made.earmark("run", cwd=folder, ok=False, command=capped).stderr
    )
    made.earmark("run", cwd=folder)
    assert made.result_files(folder) == expected


def test_a_second_run_is_refused_and_the_first_unharmed(folder, expected):
    with running(folder, "build_manifest") as process:
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            for flags in ([], ["--unlock"], ["--report", "r.html", "--report-after-run"]):
                assert "another run" in made.earmark("run", *flags, cwd=folder, ok=False).stderr
        finally:
            os.killpg(process.pid, signal.SIGCONT)
        assert process.wait() == 0
    assert made.result_files(folder) == expected


def test_a_users_own_modules_and_a_long_tmpdir_do_no_harm(folder):
    for module in ("signal", "random"):
        (folder / f"{module}.py").write_text("raise SystemExit('the wrong module')")
    (scratch := folder / ("long" * 40)).mkdir()
    command = [
        sys.executable,
        "-P",
        "-m",
        "earmark",
        "run",
        ONE_JOB,
    ]  # as the installed command starts
    environment = os.environ | {"TMPDIR": str(scratch)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, "wrong module" in done.stderr) == (0, False), done.stderr
    assert (folder / ONE_JOB).exists()


@pytest.mark.parametrize(
    "change",
    [
        "from snakemake.script import PythonScript as P; start = P.execute_script; "
        "P.execute_script = lambda self, fname, edit=False, new=0: start(self, fname, edit)",
        "import snakemake.cli; del snakemake.cli.Quietness",
        "import multiprocessing.spawn; multiprocessing.spawn.set_executable('/bin/true')",
    ],
    ids=["scripts start differently", "another command line", "the server dies"],
)
def test_jobs_run_plainly_where_the_quick_way_fails(folder, change):
    script = f"{change}; from earmark.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "run", ONE_JOB], cwd=folder, check=True)
    assert (folder / ONE_JOB).exists()


def test_a_failed_job_shows_its_real_error(folder):
    (folder / "one/hiss/broken.wav").touch()
    assert "broken.wav: the file is empty" in made.earmark("run", cwd=folder, ok=False).stderr


def test_mistaken_arguments_are_explained(folder):
    assert "'frist'" in made.earmark("run", "frist", cwd=folder, ok=False).stderr
    target = "results/tiny/deploy/one/robst.earmark"
    assert "Did you mean 'robust'" in made.earmark("run", target, cwd=folder, ok=False).stderr
    assert "--bogus" in made.earmark("run", "--bogus", cwd=folder, ok=False).stderr
    assert (
        "none.yaml" in made.earmark("run", "--configfile", "none.yaml", cwd=folder, ok=False).stderr
    )
