"""Each change re-runs the jobs that it affects and no others, and leaves nothing stale."""

import os
import shutil
import subprocess
import sys
from collections import Counter

import made
import pytest

SUMMARIES = {"compute_metrics", "write_tables", "draw_figures", "record_provenance", "write_report"}


class Study:
    """A tiny study run from a copy of the code, which a test may edit."""

    def __init__(self, root, runner):
        self.code, self.folder, self.runner = root / "code", root / "study", runner
        self.config = made.tiny_study(self.folder)
        self.install(shutil.copy2)

    def install(self, copy):
        for name in ("src", "rules", "workflow_scripts", "profiles", "envs"):
            shutil.copytree(
                made.CHECKOUT / name, self.code / name, copy_function=copy, dirs_exist_ok=True
            )
        copy(made.CHECKOUT / "Snakefile", self.code)

    def run(self, *flags, folder=None):
        """The jobs that ran, by their logs."""
        folder = folder or self.folder
        if not flags:
            made.save_config(folder, self.config)
        logs = folder / "results/tiny/logs"
        shutil.rmtree(logs, ignore_errors=True)
        command = [*made.EARMARK, "run"]
        if self.runner == "snakemake":
            command = [sys.executable, "-m", "snakemake", "--snakefile", self.code / "Snakefile"]
        environment = os.environ | {"PYTHONPATH": str(self.code / "src")}
        done = subprocess.run(
            [*command, *flags], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return {str(log.relative_to(logs))[:-4] for log in logs.rglob("*.log")}

    def work(self):
        """The jobs that ran, apart from summaries."""
        return {job for job in self.run() if job.split("/")[0] not in SUMMARIES}


def rules(jobs):
    return Counter(job.split("/")[0] for job in jobs)


@pytest.fixture(scope="module", params=["earmark", "snakemake"])
def study(request, tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("incremental"), request.param)
    study.run()
    return study


def test_nothing_runs_for_no_change_a_reordered_config_or_a_reinstall(study):
    assert study.run() == set()
    config = made.save_config(study.folder, dict(reversed(study.config.items())), sort_keys=False)
    config.write_text(f"# a comment\n{config.read_text()}")
    study.install(shutil.copy)
    assert study.run("all") == set()
    study.install(shutil.copy2)  # numba's cache goes by date


def test_reordered_experiments_rewrite_only_the_report(study):
    experiments = dict(reversed(study.config["experiments"].items()))
    made.save_config(study.folder, study.config | {"experiments": experiments}, sort_keys=False)
    assert study.run("all") == {"write_report"}
    page = (study.folder / "results/tiny/report.html").read_text()
    assert page.index('id="experiment-second"') < page.index('id="experiment-first"')


def test_a_new_snr_system_or_experiment_runs_only_its_own_jobs(study):
    study.config["experiments"]["first"]["test"].append("road_5.0dB")
    jobs = study.work()
    assert rules(jobs) == {
        "measure_condition": 1,
        "extract_features": 1,
        "score_folds": 2,
        "fuse_scores": 1,
        "render_examples": 1,
    }
    assert all("road_5dB" in job for job in jobs - {"render_examples/one"})
    study.config["experiments"]["second"]["systems"].append("sep")
    study.config["experiments"]["third"] = {"corpus": "one", "systems": ["mfcc"]}
    assert study.work() == {
        "train_folds/two/folds/sep/clean/1of1",
        "score_folds/two/folds/sep/clean/clean",
    }


def test_c_retrains_one_system_and_touches_no_audio(study):
    study.config["systems"] = {"gfcc": {"C": 0.01}}
    jobs = study.work()
    assert set(rules(jobs)) == {"train_folds", "score_folds", "fuse_scores"}
    assert all("/gfcc/" in job or "/score_fusion/" in job for job in jobs)


def test_fusion_weights_and_costs_train_nothing(study):
    study.config.setdefault("systems", {})["score_fusion"] = {"weight": 0.9}
    study.config["dcf"] = {"miss": 1}
    assert set(rules(study.work())) == {"fuse_scores"}


@pytest.mark.parametrize("change", ["add", "remove", "relabel", "replace"])
def test_a_changed_clip_reruns_its_corpus_and_no_other(study, change):
    clips = sorted((study.folder / "two/hum").iterdir())
    if change == "add":
        made.write(clips[0].with_name("new.wav"), made.take("hum", 99))
    elif change == "remove":
        clips[0].unlink()
    elif change == "relabel":
        clips[0].rename(study.folder / "two/knock" / clips[0].name)
    else:
        made.write(clips[0], made.noise(made.soundfile.info(clips[0]).duration, 0.1))
        os.utime(clips[0], (1e9, 1e9))
    jobs = study.run()
    assert {"build_manifest/two", "train_folds/two/folds/duration/clean/1of1"} <= jobs
    assert not [job for job in jobs if {"one", "first"} & set(job.split("/"))]


def test_a_corpus_that_is_copied_elsewhere_reruns_only_the_record_of_the_config(study):
    shutil.copytree(study.folder / "one", study.folder / "copy", copy_function=shutil.copy)
    study.config["corpora"]["one"]["path"] = "copy"
    assert study.run() == {"record_provenance", "write_report"}


def test_an_edited_module_reruns_the_rules_that_use_it(study):
    module = study.code / "src/earmark/methods/duration.py"
    module.write_text(module.read_text().replace("-0.5 * distances", "0.5 * distances"))
    assert study.work() == {
        "train_folds/two/folds/duration/clean/1of1",
        "score_folds/two/folds/duration/clean/clean",
    }


def test_cleaning_audio_invalidates_nothing_and_hides_no_change(study):
    (exported := study.folder / "results/tiny/listen").mkdir()
    study.run("clean_audio")
    assert not exported.exists()
    assert study.run() == set()
    study.config["noises"]["road"] = {"generate": "metro"}
    assert "score_folds/one/folds/mfcc/clean/road_-5dB" in study.run()


def test_results_that_snakemake_has_no_record_of_are_not_trusted(study):
    shutil.rmtree(study.folder / ".snakemake")
    study.config["systems"]["mfcc"] = {"C": 0.02}
    assert "train_folds/one/folds/mfcc/clean/1of1" in study.run()


def test_after_all_that_the_results_equal_a_run_from_scratch_on_one_core(study, tmp_path):
    for name in ("copy", "two"):
        shutil.copytree(study.folder / name, tmp_path / name)
    made.save_config(tmp_path, study.config)
    study.run("--cores", "1", folder=tmp_path)
    assert made.result_files(tmp_path) == made.result_files(study.folder)
