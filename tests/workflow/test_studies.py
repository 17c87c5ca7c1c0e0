"""Whole studies, as users write them."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import made
import numpy as np
import pytest
from snakemake.api import ResourceSettings, SnakemakeApi

import earmark
from earmark.report.evaluation_audio import EvaluationAudio, TrialSpan

LABELS = ["=1+1", "<img src=x onerror=alert(1)>", "$(touch hit) 100%_&{a}"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One study with every kind of system, split and condition, and hostile labels."""
    folder = tmp_path_factory.mktemp("a study")
    kinds = ("whistle", "hum", "knock")
    made.class_folders(folder / "clips", kinds, 10, LABELS)
    made.class_folders(folder / "field", kinds, 3, LABELS, first=30)
    made.annotated_folder(folder / "days")
    made.write(folder / "fan.wav", made.noise(8))
    made.write(folder / "hall.wav", made.sound("knock"))
    made.save_config(
        folder,
        sort_keys=False,
        config={
            "corpora": {
                "clips": {"path": "clips", "folds": 2, "target": LABELS[0]},
                "plain": {"path": "clips", "group_pattern": "^[^_]+"},
                "field": "field",
                "days": {"path": "days", "folds": 2},
            },
            "noises": {"fan": "fan.wav", "road": {"generate": "traffic"}},
            "rooms": {"hall": "hall.wav"},
            "augmentation": {"noises": ["fan"], "copies": 2},
            "systems": {
                "robust": {"finder": "energy"},
                "tuned": {"method": "sep", "sweep": {"C": [0.5, 2]}},
            },
            "experiments": {
                "spot": {
                    "corpus": "clips",
                    "systems": ["robust", "robust_adapted", "sep"],
                    "test": ["clean", "fan_0dB", "rt60_0.3s+road_0dB"],
                    "claims": [{"claim": "<b>Mine</b>", "better": "robust", "than": "sep"}],
                },
                "few": {
                    "corpus": "plain",
                    "systems": ["asst"],
                    "split": {"shots": 4, "draws": 2},
                    "test": ["clean", "room_hall"],
                },
                "across": {
                    "corpus": "plain",
                    "systems": ["tuned"],
                    "split": {"test_corpus": "field"},
                },
                "diary": {
                    "corpus": "days",
                    "systems": ["robust", "duration"],
                    "test": ["clean", "room_hall+fan_20dB"],
                    "claims": [{"claim": "Sound tells", "better": "robust", "than": "duration"}],
                },
                "long": {
                    "corpus": "clips",
                    "systems": ["robust"],
                    "test": "fan_20dB",
                    "detection": {"others_per_hour": 400},
                },
            },
        },
    )
    assert made.earmark("run", cwd=folder).stdout.endswith("Report: results/study/report.html\n")
    return folder / "results/study"


def value(results, experiment, metric):
    return next(
        row for row in made.rows(results / experiment / "metrics.csv") if row["metric"] == metric
    )


def test_every_kind_of_experiment_learns_the_easy_task(results):
    assert list(value(results, "spot", "eer")) == [
        "system",
        "train",
        "test",
        "metric",
        "value",
        "ci_low",
        "ci_high",
        "n",
    ]
    assert float(value(results, "spot", "eer")["value"]) < 0.1
    assert float(value(results, "few", "accuracy")["value"]) > 0.9
    assert value(results, "across", "accuracy")["n"] == "9"
    assert float(value(results, "long", "recall")["value"]) > 0.7
    assert float(value(results, "long", "onset_error_s")["value"]) < 0.05


def test_event_experiments_have_claims_a_ranking_and_a_headline(results):
    assert value(results, "diary", "f1")["n"] == "24"
    assert float(value(results, "diary", "f1")["value"]) > 0.9
    assert float(value(results, "diary", "false_alarms_per_hour")["ci_high"]) > 0
    assert made.rows(results / "diary/differences.csv")[0]["verdict"] == "holds"
    assert made.rows(results / "diary/ranking.csv")[0]["system"] == "robust"
    assert "Distinct audio (minutes): 0.9 in clean" in (results / "diary/table.md").read_text()
    assert "Other clips (per hour)" in (results / "long/table.md").read_text()
    assert "event F1 on clean audio" in (results / "headlines.txt").read_text()


def test_folds_are_numbered_as_in_the_manifest(results):
    clips = made.rows(results / "work/corpora/clips/manifest.csv")
    scores = made.rows(results / "work/scores/clips/folds/sep/clean/clean.csv")
    assert [row["fold"] for row in scores] == [clips[int(row["clip"])]["fold"] for row in scores]


def test_tables_mark_noises_and_caveats(results):
    table = (results / "spot/table.md").read_text()
    for text in ("† Seen", "road_0dB (unseen)", "synthetic noise", "ungrouped"):
        assert text in table
    assert "ungrouped" not in (results / "few/table.md").read_text()


def test_labels_stay_text(results):
    cells = {
        cell for file in results.rglob("*.csv") for row in made.rows(file) for cell in row.values()
    }
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]
    assert not list(results.parents[1].rglob("hit"))
    assert not re.search(r"(?<!\\)[%_]", (results / "spot/table.tex").read_text())


def test_a_run_with_nothing_to_do_only_prints_the_headlines(results):
    done = made.earmark("run", cwd=results.parents[1])
    assert (done.stdout, done.stderr) == ((results / "headlines.txt").read_text(), "")


def test_provenance_holds_the_config_versions_and_hashes(results):
    record = json.loads((results / "provenance.json").read_text())
    assert record["config"]["systems"]["sep"]["spec"]["sigma"] == 0.3
    assert record["versions"]["numpy"] == np.__version__
    assert (
        record["data"]["corpora/clips"]
        == record["data"]["corpora/plain"]
        != record["data"]["corpora/field"]
    )


def test_the_pages_command_builds_the_recommended_model_from_any_folder(results, tmp_path):
    commands = re.findall(
        'class="command">(.*?)</pre>', (results / "report.html").read_text(), re.S
    )
    (command,) = (html.unescape(one) for one in commands if "/tuned-C=" in one)
    path = os.defpath  # as in a new terminal
    subprocess.run(
        ["bash", "-ec", command], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )
    winner = made.rows(results / "across/ranking.csv")[0]
    model = earmark.Model.load(results / f"deploy/plain/{winner['system']}.earmark")
    assert float(winner["setting_C"]) == model.system.C


def test_loaded_scores_give_the_loaded_metrics(results):
    metrics, scores = (earmark.load_results(results, table) for table in ("metrics", "scores"))
    assert set(metrics["experiment"]) == {"spot", "few", "across", "diary", "long"}
    assert set(scores["label"]) == set(LABELS)
    keys = ["experiment", "system", "train", "test"]
    right = (scores["label"] == scores["predicted"]).groupby([scores[key] for key in keys]).mean()
    accuracy = metrics.query("metric == 'accuracy' and experiment != 'few'").set_index(keys)[
        "value"
    ]
    assert len(accuracy) > 9
    np.testing.assert_allclose(right[accuracy.index], accuracy, atol=1e-6)
    assert sorted(set(scores["setting_C"].dropna())) == [0.5, 2]
    events = earmark.load_results(results / "diary", "detections").query("kind == 'event'")
    assert events.groupby(keys).size().tolist() == [24] * 4
    with pytest.raises(earmark.EarmarkError, match="no scores"):
        earmark.load_results(results / "diary", "scores")


@pytest.mark.parametrize(("experiment", "test"), [("diary", "clean"), ("long", "fan_20dB")])
def test_recreated_audio_holds_the_events_where_the_detections_say(
    results, experiment, test, monkeypatch
):
    monkeypatch.chdir(results.parents[1])
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with SnakemakeApi() as api:
        workflow = api.workflow(ResourceSettings(cores=1), snakefile=made.CHECKOUT / "Snakefile")
        rules = SimpleNamespace(**workflow._workflow.globals)
    places = rules.test_audio_places(experiment)
    test_audio = EvaluationAudio(**rules.test_audio(experiment), **places)
    rows = earmark.load_results(results / experiment, "detections")
    rows = rows[(rows["system"] == "robust") & (rows["test"] == test)]
    events = rows.assign(trial=(rows["kind"] == "audio").cumsum() - 1).query("kind == 'event'")
    rates = rows.groupby("fold")["rate"].first().to_dict()
    during, before = (
        np.array(
            [
                np.std(one)
                for one in test_audio.excerpts(
                    test,
                    list(map(TrialSpan, events["trial"], *ends, events["rate"], strict=False)),
                    rates,
                )
            ]
        )
        for ends in ((events["onset"], events["offset"]), (events["onset"] - 0.4, events["onset"]))
    )
    assert len(events) >= 10 and min(during / before) > 4


def test_conditions_export_and_any_system_deploys(results):
    targets = ["listen/clips/fan_10dB", "deploy/clips/hierarchical_fusion@fan_20dB.earmark"]
    earmark.run(*(f"results/study/{target}" for target in targets), folder=results.parents[1])
    found = earmark.predict(results / targets[1], results / targets[0])
    assert len(found) == 30
    assert (
        earmark.predict(results / targets[1], made.take("hum", 77) + made.noise(0.56, 0.02))[
            0
        ].label
        == LABELS[1]
    )


def test_recordings_are_heard_where_they_have_moved_to(results):
    folder, days = results.parents[1], results.parents[1] / "days"
    detections = results / "work/detections/days/folds/duration/clean/clean.csv"
    trained = results / "work/detectors/days/folds/duration/clean/1of2"
    expected, date = detections.read_bytes(), trained.stat().st_mtime_ns
    detections.unlink()
    moved = days.rename(folder / "moved")
    try:
        target, flag = detections.relative_to(folder), "corpora={days: {path: moved}}"
        made.earmark("run", target, "--config", flag, cwd=folder)
    finally:
        moved.rename(days)
    assert (detections.read_bytes(), trained.stat().st_mtime_ns) == (expected, date)


def test_the_report_works_alone_on_a_phone(results, tmp_path, visit):
    page = visit(Path(shutil.copy(results / "report.html", tmp_path)))
    page.set_viewport_size({"width": 390, "height": 800})

    def each(selector, value):
        return page.eval_on_selector_all(selector, f"all => all.map(one => {value})")

    assert max(each(".picks button", "one.getBoundingClientRect().bottom")) < 800
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click(".picks button")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content(".command")
    for link in page.locator("a").all():
        link.click()
        assert abs(page.locator(link.get_attribute("href")).bounding_box()["y"]) < 2

    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert all(each(".experiment table, .answer table", "one.checkVisibility()"))
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert all(each("img", "one.naturalWidth && one.width <= 390"))
    assert len(each(".figures img", 1)) == len(list(results.glob("*/figures/*.png")))
    assert each(".experiment", "one.id.split('-')[1]") == ["spot", "few", "across", "diary", "long"]
    text = page.inner_text("body")
    assert all(one in text for one in (*LABELS, "<b>Mine</b>", "too short", "4 training clips"))

    assert len(errors := each("audio", "one.error")) > 9 and not any(errors)
    for player in page.locator("audio").all()[:2]:
        player.evaluate("one => { one.loop = true; return one.play() }")
    assert each("audio", "one.paused")[:3] == [True, False, True]


def test_a_scene_names_the_clip_of_each_event(results):
    events = earmark.load_results(results / "long", "detections").query("kind == 'event'")
    clips = (results.parents[1] / "clips" / LABELS[0]).iterdir()
    assert sorted(events["clip_path"]) == sorted(f"{LABELS[0]}/{one.name}" for one in clips)


@pytest.mark.parametrize("name", ["esc50", "urbansound8k"])
def test_the_example_configs_read_their_data_sets_layouts(name, tmp_path):
    lines = {
        "esc50": ["filename,fold,target,category,esc10,src_file,take"],
        "urbansound8k": ["slice_file_name,fsID,start,end,salience,fold,classID,class"],
    }[name]
    for source in range(12):
        kind, fold = ("hum", "hiss")[source % 2], 1 + source % 3
        if name == "esc50":
            file = f"audio/{fold}-{source}-A-{source % 2}.wav"
            lines.append(f"{file[6:]},{fold},{source % 2},{kind},False,{source},A")
        else:
            file = f"audio/fold{fold}/{source}-{source % 2}-0-0.wav"
            lines.append(f"{file[12:]},{source},58.5,62.5,1,{fold},{source % 2},{kind}")
        made.write(tmp_path / "set" / file, made.take(kind, source))
    listing = (
        tmp_path / "set" / ("meta/esc50.csv" if name == "esc50" else "metadata/UrbanSound8K.csv")
    )
    listing.parent.mkdir()
    listing.write_text("\n".join(lines))
    scores = f"results/{name}/work/scores/{name}/folds/robust/augmented/clean.csv"
    flags = [
        "--configfile",
        made.CHECKOUT / f"configs/{name}.yaml",
        "--config",
        "data_dir=set",
        "augmentation={copies: 1}",
    ]
    made.earmark("run", scores, *flags, cwd=tmp_path)
    clips = made.rows(tmp_path / f"results/{name}/work/corpora/{name}/manifest.csv")
    assert all(int(clip["fold"]) == 1 + int(clip["group"]) % 3 for clip in clips)
    assert [row["label"] == row["predicted"] for row in made.rows(tmp_path / scores)] == [True] * 12
