"""A study of a user's classifier and features, against the same work done by hand."""

import runpy
import shutil

import made
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from earmark.audio.levels import at_standard_level
from earmark.experiment.clip_task import Scores
from earmark.scenes.render import RenderedCorpus
from earmark.study.plan import Plan

# It has the name of one of the workflow's own scripts, which must not stand in for it.
MODULE = """
import numpy as np

def bands(signal):
    from parts.sizes import FRAME
    frames = signal[: len(signal) // FRAME * FRAME].reshape(-1, FRAME)
    return np.log(np.abs(np.fft.rfft(frames)) + 1e-3)
"""
FOREST = {"method": "sklearn.ensemble:RandomForestClassifier", "features": "extract_features:bands"}


def run(folder, ok=True):
    """From another folder than the config's. Gives the rules that ran, and what was said."""
    logs = folder / "results/study/logs"
    shutil.rmtree(logs, ignore_errors=True)
    target = "results/study/e/metrics.csv"
    done = made.earmark("run", target, "--configfile", "mine/config.yaml", cwd=folder, ok=ok)
    return {rule.name for rule in logs.glob("*")}, done.stderr


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    made.class_folders(folder / "mine/clips", ("whistle", "hum", "knock"))
    (folder / "mine/parts").mkdir()
    (folder / "mine/parts/sizes.py").write_text("FRAME = 16\n")
    (folder / "mine/extract_features.py").write_text(MODULE)
    made.save_config(
        folder / "mine",
        {
            "corpora": {"c": {"path": "clips", "folds": 2}},
            "noises": {"road": {"generate": "traffic"}},
            "systems": {
                "forest": FOREST | {"n_estimators": 5, "train": "road_0dB"},
                "both": {"fuse": ["forest", "duration"], "weight": 0.75},
            },
            "experiments": {
                "e": {"corpus": "c", "systems": ["both"], "test": ["clean", "road_0dB"]}
            },
        },
    )
    run(folder)
    return folder


def scores(study, name):
    return Scores.load(study / f"results/study/work/scores/c/folds/{name}.csv")


def test_scores_are_those_of_the_users_own_code_on_the_same_folds(study, monkeypatch):
    monkeypatch.syspath_prepend(study / "mine")
    bands = runpy.run_path(study / "mine/extract_features.py")["bands"]
    work = study / "results/study/work"

    def pooled(side):
        corpus = (work / "corpora/c/manifest.csv", work / "corpora/c/audio.npy")
        version = RenderedCorpus(f"road_0dB.{side}", 0, *corpus, [work / "noises/road.npy"], [])
        clips = (bands(at_standard_level(one)).astype(float) for one in version)
        return np.array([np.r_[one.mean(axis=0), one.std(axis=0)] for one in clips], np.float32)

    trained, tested = pooled("train"), pooled("test")
    manifest = made.rows(work / "corpora/c/manifest.csv")
    labels, folds = (np.array([row[key] for row in manifest]) for key in ("label", "fold"))
    found = scores(study, "forest/road_0dB/road_0dB")
    assert sorted(found.rows) == list(range(24))
    for fold in "12":
        forest = RandomForestClassifier(5, random_state=0)
        forest.fit(trained[folds != fold], labels[folds != fold])
        own = found.folds == fold
        np.testing.assert_allclose(found.values[own], forest.predict_proba(tested[found.rows[own]]))


def test_a_fusion_adds_each_clips_scores_over_their_spread_in_training(study):
    expected = np.zeros((24, 3))
    for training, weight in (("duration/clean", 0.25), ("forest/road_0dB", 0.75)):
        part = scores(study, f"{training}/clean")
        spreads = made.rows(study / f"results/study/work/spreads/c/folds/{training}/1of1.csv")
        by_fold = {row["fold"]: float(row["spread"]) for row in spreads}
        expected[part.rows] += weight * part.values / [[by_fold[fold]] for fold in part.folds]
    fused = scores(study, "both/clean/clean")
    np.testing.assert_allclose(fused.values, expected[fused.rows], atol=1e-8)


def test_it_is_not_deployed(study):
    name = Plan([study / "mine/config.yaml"]).study.name
    done = made.earmark(
        "run", f"results/{name}/deploy/c/forest.earmark", "-n", cwd=study / "mine", ok=False
    )
    assert "forest cannot be deployed, since no model file can" in done.stderr


def test_only_an_edit_runs_it_again_and_a_fault_names_its_line(study):
    assert run(study)[0] == set()
    (study / "mine/parts/sizes.py").write_text("\nFRAME = 16 // 0\n")
    rules, said = run(study, ok=False)
    assert rules == {"extract_vectors"}
    assert "sizes.py, line 2: extract_features:bands, on " in said
    assert "ZeroDivisionError" in said
