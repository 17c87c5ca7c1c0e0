"""A survey as people run it: against `detect`, and again after each kind of change."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import made
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from scipy.stats import binomtest

import earmark
from earmark.audio.hearing import SPEECH_BAND
from earmark.errors import EarmarkError
from earmark.review.cards import Card, SearchedRecording
from earmark.review.excerpts import read_excerpts
from earmark.study.plan import Plan

RESULTS = "results/study/survey"


def night(seed, kinds=("whistle", "hum", "whistle")):
    return made.scene(
        12, [(1 + 4 * at, made.sound(one, seed + at)) for at, one in enumerate(kinds)]
    )


def configure(folder, **changes):
    survey = {"recordings": "season", "model": "model.earmark"} | changes
    return made.save_config(folder, {"surveys": {"survey": survey}})


@pytest.fixture
def folder(tmp_path, model_file):
    season = tmp_path / "season"
    made.write(season / "=north/20270101_235956.wav", night(50))
    made.write(season / "=north/20270104_010000.flac", made.noise(9))
    made.write(season / "south/card1/20270101_220000.mp3", night(60))
    made.write(season / "south/20270102_220000.wav", np.r_[made.noise(9), np.full(320_000, 0.5)])
    made.write(season / "south/undated.wav", night(70, ["hum"]))
    (season / "south/20270104_220000.wav").write_text("junk")
    shutil.copy(model_file, tmp_path / "model.earmark")
    configure(tmp_path)
    return tmp_path


def table(folder, name):
    return made.rows(folder / RESULTS / f"{name}.csv")


def searched(folder):
    """Run, and return the recordings that this searched."""
    before = {file: file.stat().st_mtime_ns for file in folder.glob("results/**/*.jsonl")}
    made.earmark("run", cwd=folder)
    new = (
        one
        for one in folder.glob("results/**/*.jsonl")
        if before.get(one) != one.stat().st_mtime_ns
    )
    return sum(len(file.read_text().splitlines()) - 1 for file in new)


def assert_as_detect(folder, *options):
    done = made.earmark(
        "detect", "model.earmark", "season", "--clock", *options, cwd=folder, ok=False
    )
    lines = (folder / RESULTS / "events.csv").read_text().splitlines()
    assert [line.partition(",")[2] for line in lines] == done.stdout.splitlines()


def test_every_recording_and_every_day_has_its_row(folder):
    (folder / "config.yaml").unlink()
    made.earmark("init", "season", "--model", "model.earmark", cwd=folder)
    said = made.earmark("run", "--config", "name=study", cwd=folder).stdout
    assert "7 events" in said
    assert "Problems in 2 recordings" in said
    assert "such as season/south/undated.wav" in said
    assert_as_detect(folder)

    recordings = table(folder, "recordings")
    assert ",".join(recordings[0]) == "site,path,start,seconds,intact_seconds,events,problem"
    assert [
        (round(float(one["intact_seconds"])), one["events"], bool(one["problem"]))
        for one in recordings
    ] == [
        *[(12, "3", False), (9, "0", False), (9, "0", True)],
        *[(0, "0", True), (12, "3", False), (12, "1", False)],
    ]
    counts = table(folder, "counts")
    assert ",".join(counts[0]) == "site,date,label,events,hours,per_hour"
    assert len(counts) == 3 * 9
    assert [
        (
            row["site"],
            row["date"][-2:],
            row["events"],
            round(float(row["hours"]) * 3600),
            row["per_hour"],
        )
        for row in counts
        if row["label"] == "whistle"
    ] == [
        ("'=north", "01", "1", 4, "900.0"),
        ("'=north", "02", "1", 8, "450.0"),
        ("'=north", "03", "0", 0, ""),
        ("'=north", "04", "0", 9, "0.0"),
        ("south", "01", "2", 12, "600.0"),
        ("south", "02", "0", 9, "0.0"),
        ("south", "03", "0", 0, ""),
        ("south", "04", "0", 0, ""),
        ("south", "", "0", 12, "0.0"),
    ]


def test_only_new_recordings_and_a_new_model_are_searched(folder, corpus):
    assert [searched(folder), searched(folder)] == [6, 0]
    made.write(folder / "season/south/20270101_010000.wav", night(80))
    made.write(folder / "season/south/undated.wav", night(90))
    (folder / "season/=north/20270104_010000.flac").unlink()
    assert searched(folder) == 2
    assert_as_detect(folder)

    scores = sorted(float(row["score"]) for row in table(folder, "events"))
    earmark.Model.load(folder / "model.earmark").with_threshold(np.mean(scores[3:5])).save(
        folder / "model.earmark"
    )
    assert searched(folder) == 0
    assert len(table(folder, "events")) == len(scores) - 4
    (folder / "season").rename(folder / "moved")
    configure(folder, recordings="moved", threshold=0, sites=r"^\W?(\w)")
    assert searched(folder) == 0
    assert {row["site"] for row in table(folder, "events")} == {"n", "s"}

    (folder / "moved").rename(folder / "season")
    configure(folder)
    earmark.train(corpus, folder / "model.earmark", method="sep")
    away = (home := folder / "season/south/card1/20270101_220000.mp3").rename(folder / "away")
    assert searched(folder) >= 5
    away.rename(home)
    assert searched(folder) == 1
    assert_as_detect(folder)


def test_after_a_kill_only_what_is_missing_is_searched(folder):
    command = [*made.EARMARK, "run", "--cores", "1"]
    with subprocess.Popen(command, cwd=folder, start_new_session=True) as process:
        while len(list(folder.glob("results/study/logs/search_batch/*/*.log"))) < 2:
            assert process.poll() is None
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGKILL)
    assert searched(folder) < 6
    assert_as_detect(folder)


def test_precision_comes_from_the_random_sample_alone(folder, corpus, visit):
    made.earmark("run", cwd=folder)
    page = visit(folder / RESULTS / "report.html")
    page.select_option("#class", label="hum")
    page.keyboard.press("w")
    page.select_option("#class", label="whistle")
    page.select_option("#deck", "sample")
    for key in "rrwu":
        page.keyboard.press(key)
    expect(page.locator("#done")).to_contain_text("Done")
    verdicts = made.saved_verdicts(page, folder / "verdicts.csv")

    configure(folder, verdicts="verdicts.csv")
    assert "from the first 4 of 4 cards" in made.earmark("run", cwd=folder).stdout
    figures = {row["label"]: list(row.values())[6:] for row in table(folder, "counts")}
    expected = [2 / 3, *binomtest(2, 3).proportion_ci()]
    assert list(map(float, figures["whistle"])) == pytest.approx(expected, abs=1e-4)
    assert figures["hum"] == figures["knock"] == ["", "", ""]
    assert earmark.train([corpus, verdicts], method="sep").notes["clips"] == 34

    # Cards that come before them in the random order leave only the first verdicts a fair draw.
    for day in range(10, 30):
        made.write(folder / f"season/west/202701{day}_220000.wav", night(day))
    (folder / "season/=north").rename(folder / "season/north")
    said = made.earmark("run", cwd=folder).stdout
    assert re.search("whistle: .*, from the first [01] of 44 cards.* Judge the 40 without", said)
    shutil.rmtree(folder / "season/west")
    (folder / "season/north").rename(folder / "season/=north")

    # Another browser shows them too, and those whose cards have gone are saved again.
    (folder / "season/south/card1/20270101_220000.mp3").unlink()
    made.earmark("run", cwd=folder)
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("2 of 4 judged")
    again = made.saved_verdicts(page, folder / "again.csv")
    assert sorted(again.read_text().splitlines()) == sorted(verdicts.read_text().splitlines())


def test_the_model_may_be_one_that_the_study_deploys(folder, corpus):
    survey = {"recordings": "season", "model": "results/study/deploy/clips/sep.earmark"}
    made.save_config(folder, {"corpora": {"clips": str(corpus)}, "surveys": {"survey": survey}})
    made.earmark("run", "survey", cwd=folder)
    shutil.copy(folder / survey["model"], folder / "model.earmark")
    assert_as_detect(folder)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"model": "absent.earmark"}, "absent.earmark: No such file"),
        ({"recordings": "seasno"}, "seasno: it is not a folder"),
        ({"sites": "^(north)"}, "finds no site in =north/2027"),
        ({"verdicts": "config.yaml"}, "no list of verdicts"),
    ],
)
def test_bad_settings_stop_the_run_before_any_search(folder, change, problem):
    configure(folder, **change)
    assert problem in made.earmark("run", cwd=folder, ok=False).stderr
    assert not list(folder.glob("results/**/*.jsonl"))


@pytest.mark.skipif(sys.platform != "linux", reason="only there may a name be no text")
def test_a_site_whose_name_is_no_text_is_counted(folder):
    (folder / "season/south").rename(folder / "season" / os.fsdecode(b"caf\xe9"))
    assert "7 events" in made.earmark("run", cwd=folder).stdout


def test_a_pattern_must_be_one(folder):
    with pytest.raises(EarmarkError, match=r"surveys\.survey\.sites: it is no regular expression"):
        Plan([configure(folder, sites="(")])


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_an_excerpt_is_the_same_sought_or_read_from_the_start(tmp_path, suffix):
    file = made.write(tmp_path / f"a.{suffix}", np.c_[night(1), night(1)], 44_100)
    excerpts = []
    for seconds in soundfile.info(file).duration, 99:  # a length that differs forbids seeking
        card = Card(SearchedRecording(0, "", file, seconds=seconds), 3.2, 3.5, "", 1, 1, None)
        excerpts += [one.signal for _, one in read_excerpts([card], SPEECH_BAND)]
    assert np.ptp(excerpts[0]) > 0.5
    np.testing.assert_allclose(*(one[2000:-2000] for one in excerpts), atol=0.02)
