"""What the report says, of experiments whose outcome the tests dictate."""

import io
import json
import shlex
from dataclasses import asdict
from itertools import product
from pathlib import Path

import made
import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.drawing.glyphs import make_legible
from earmark.drawing.plotting import new_figure
from earmark.experiment.clip_task import ClipMeasures, Scores
from earmark.experiment.design import DIFFERENCE_COLUMNS, Cell, Claim, Design
from earmark.experiment.event_task import Detections
from earmark.experiment.summary import Summary
from earmark.report import charts, clip_report, sweep_charts
from earmark.report.headlines import headline, outcome
from earmark.report.results import Results
from earmark.report.tables import as_latex, as_markdown, checked_claims, flat_table, leading_tables
from earmark.review.timeline import Timeline
from earmark.runner.arguments import parse_overrides
from earmark.runner.build_commands import build_commands
from earmark.storage.csv_files import write_csv
from earmark.study.glossary import spell_out
from earmark.study.layout import Layout
from earmark.study.plan import Plan

TESTS = ["clean", "fan_10dB", "fan_0dB"]
MANIFEST = made.manifest(["cat", "dog"] * 20)


def experiment(folder, errors, target=None, seen=(), swept=None, claims=()):
    """Each system gets the clips in `errors` wrong, and two more in each harder condition."""
    cells = [Cell(system, "clean", test) for system, test in product(errors, TESTS)]
    heard = [cell for cell in cells if (cell.system, cell.test) in seen]
    design = Design(
        "clips", cells, target, True, False, TESTS[1:], heard, list(claims), sweeps=swept or {}
    )
    outputs = {cell: folder / f"{cell.system}.{cell.test}.csv" for cell in cells}
    for cell, file in outputs.items():
        values = np.eye(2)[np.arange(40) % 2]
        values[[*errors[cell.system], *range(40 - 2 * TESTS.index(cell.test), 40)]] *= -1
        Scores(MANIFEST.classes, np.ones(40, int), np.arange(40), values).save(file, MANIFEST)
    task = ClipMeasures(MANIFEST, target, True, {}, 0)
    summary = Summary(design, {cell: task.measure(file) for cell, file in outputs.items()})
    files = {
        name: folder / f"{name}.csv" for name in ("metrics", "details", "ranking", "differences")
    }
    for name, file in files.items():
        rows = getattr(summary, name)()
        write_csv(file, rows, None if rows else DIFFERENCE_COLUMNS)
    view = {"name": "e", "title": "E", "corpus": "pets", "split": "shots", "synthetic": ""}
    view |= {
        "paper": "",
        "adapting": False,
        "published": [],
        "shots": 5,
        "self_training": ["asst"],
        "design": asdict(design),
    }
    return Results(json.loads(json.dumps(view)), files, MANIFEST), outputs


def recommended(results, unstorable=()):
    builds = [
        {"system": one, "train": train, "command": f"build {one}", "advice": ""}
        | {"obstacle": "it is yours" * (one in unstorable)}
        for one, train in results.rows
    ]
    return headline(results, builds, ["Duration differs by class."])


class Tones:
    """Stands in for the corpus's audio."""

    def clip(self, test, row, clip):
        return made.sound("hum", row)


def test_the_system_that_is_recommended_is_the_one_diagnosed_and_built(tmp_path):
    results, outputs = experiment(tmp_path, {"asst": range(0, 12, 2), "mine": [3, 7]})
    lead, diagnosis = recommended(results), clip_report.diagnose(results, outputs, Tones())
    assert (lead.system, lead.build.command) == ("mine", "build mine")
    assert recommended(results, ["mine"]).build.command == "build asst"
    assert recommended(results, ["mine", "asst"]).build.command == ""
    assert "Duration differs by class." in lead.warnings
    assert lead.basis == "These figures rest on 5 training clips a class."
    assert "mislabels 5.0% of clips, and 10.0% of “dog”, most often as “cat”" in diagnosis.finding
    assert "In fan_0dB it mislabels 15.0%" in diagnosis.finding
    on_clean = diagnosis.mistakes["Its surest mistakes on clean audio"]
    assert [one.detail for one in on_clean] == ["3.wav", "7.wav"]


def test_misses_and_false_alarms_are_given_apart(tmp_path):
    results, outputs = experiment(tmp_path, {"asst": [0, 2, 4, 1]}, target="cat")
    finding = clip_report.diagnose(results, outputs, Tones()).finding
    assert "clean audio it misses 15.0% of “cat” clips, and takes 5.0% of the others" in finding
    assert "self-training" in recommended(results).basis


def test_a_tie_is_no_finding(tmp_path):
    results, outputs = experiment(tmp_path, {"one": [0, 1], "other": [2, 3], "poor": range(9)})
    assert outcome(results).startswith("one and other tie for the best")
    assert recommended(results).tied == ["other"]
    assert "“" not in clip_report.diagnose(results, outputs, Tones()).finding


def test_a_claim_that_holds_in_one_condition_and_fails_in_another_says_so(tmp_path):
    good, poor = ([Cell(name, "clean", test) for test in TESTS] for name in ("good", "poor"))
    pairs = [(good[0], poor[0]), (poor[1], good[1])]
    claims = [Claim("It wins", "a", "b", "accuracy", own) for own in (pairs, pairs[1:])]
    results, _ = experiment(tmp_path, {"good": [], "poor": range(20)}, claims=claims)
    mixed, failing = checked_claims(results)
    assert (mixed.verdict, failing.verdict, failing.crossover) == ("undecided", "fails", "")
    assert mixed.crossover == "It holds in clean; it fails in fan_10dB."


@given(st.lists(st.floats(0, 1), max_size=30), st.sampled_from([1, 10, 100]))
def test_a_threshold_is_the_least_that_keeps_to_its_rate(alarms, rate):
    rows = [{"kind": "candidate", "score": score, "false_alarm": 1} for score in alarms]
    rows += [{"kind": "event", "found_at": score} for score in (0.255, 0.755, None, None)]
    table = pd.DataFrame([*rows, {"kind": "audio", "hours": 0.2, "score": 0, "false_alarm": 0}])
    threshold, found = Detections(table).within(rate)
    assert sum(score >= threshold + 1e-9 for score in alarms) <= rate / 5
    assert threshold == 0.01 or sum(score >= threshold - 0.0101 for score in alarms) > rate / 5
    assert found == (threshold < 0.255) / 4 + (threshold < 0.755) / 4


@pytest.mark.parametrize("target", [None, "cat"], ids=["higher is better", "lower is better"])
def test_the_best_cell_is_bold_and_the_bluest(tmp_path, target):
    errors = {"poor": range(12), "good": range(2), "fair": range(6)}
    results, _ = experiment(tmp_path, errors, target)
    (table,) = leading_tables(results)
    assert {table.rows[row][0] for row, _ in table.best} == {"good"}
    assert table.merit[1, 2] == 1 > table.merit[2, 2] > table.merit[0, 2] > table.merit[0, 4] == 0
    assert as_markdown(table).count("**") == 2 * as_latex(table).count(r"\textbf") == 8
    mesh = charts.heat_map(results).axes[0].collections[0]
    lightness = mesh.to_rgba(mesh.get_array())[:, 0, :3].sum(axis=1)
    assert lightness.argsort().tolist() == [1, 2, 0]


def test_a_heading_says_seen_only_if_every_row_has(tmp_path):
    seen = [("one", "fan_10dB"), ("other", "fan_10dB"), ("one", "fan_0dB")]
    (table,) = leading_tables(experiment(tmp_path, {"one": [], "other": []}, seen=seen)[0])
    assert table.header[2:] == ["clean", "fan_10dB (seen)", "fan_0dB"]
    assert ["†" in row[-1] for row in table.rows] == [True, False]
    assert not table.best  # they tie


def test_many_systems_make_no_tangle_of_lines_and_none_is_dropped(tmp_path):
    results, _ = experiment(tmp_path, {f"s{count}": range(count) for count in range(9)})
    panels = charts.by_condition(results).axes
    assert [(len(axes.lines), len(axes.collections[1].get_offsets())) for axes in panels] == [
        (0, 9)
    ] * 3


def test_a_sweep_has_its_settings_in_the_results_and_on_an_axis(tmp_path):
    errors = {"C=100": range(4), "C=1": range(8), "C=10": [], "plain": range(2)}
    swept = {f"C={C}": {"of": "tuned", "settings": {"C": C, "metric": None}} for C in (100, 1, 10)}
    results, _ = experiment(tmp_path, errors, swept=swept)
    first, *_, last = made.rows(tmp_path / "metrics.csv")
    added = {"sweep": "tuned", "setting_C": "100", "setting_metric": "null"}
    assert list(first.items())[7:] == [("n", "40"), *added.items()]
    assert [last[column] for column in added] == [""] * 3
    assert leading_tables(results)[0].rows[0][:4] == ["tuned", "100", "null", "clean"]
    assert "optimistic" in flat_table(results)["note"][0]
    ((_, _, figure),) = sweep_charts.figures(results)
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_xscale()) == ("C", "log")
    np.testing.assert_allclose(axes.lines[0].get_xydata(), [[1, 75], [10, 95], [100, 85]])
    assert "not a fair estimate" in recommended(results).warnings[0]


@pytest.mark.filterwarnings("error")  # matplotlib warns of each glyph that it lacks
def test_any_script_gets_glyphs_or_a_stand_in():
    in_no_font, only_in_another = "\U000e1234\U000e1235", "\u23b0"
    figure = new_figure()
    axes = figure.subplots()
    axes.set_yticks(range(3), ["крик", in_no_font, only_in_another])
    axes.set_title(f"A clip of {in_no_font}")
    assert make_legible(figure) == {in_no_font: "#1"}
    figure.savefig(io.BytesIO(), format="png")
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["крик", "#1", only_in_another]
    assert axes.get_title() == "A clip of #1"


def test_a_build_command_selects_the_same_study_and_training(tmp_path, monkeypatch):
    config = made.tiny_study(tmp_path)
    config["experiments"]["first"]["train"] = ["clean", "road_0dB"]
    file = made.save_config(tmp_path, config).rename(tmp_path / "my study.yaml")
    monkeypatch.chdir(tmp_path)
    overrides = ["name=007", "published=", "data_dir=it's here", "systems={mfcc: {C: 3}}"]
    plan = Plan([file], parse_overrides(overrides))
    clean, noisy = (
        shlex.split(f"earmark {one['arguments']}")
        for one in build_commands(plan, Layout("007"), "first")
    )
    assert clean[2] == "results/007/deploy/one/score_fusion.earmark"
    assert noisy[2] == "results/007/deploy/one/score_fusion@road_0dB.earmark"
    assert clean[3:6] == ["--configfile", "my study.yaml", "--config"]
    assert Plan([Path(clean[4])], parse_overrides(clean[6:])).study == plan.study


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("asst_floor", ["adaptive semi-supervised tree", "floor"]),
        ("sep", ["Lei and Mak", "C = 3"]),
        ("tree", ["how long a clip is"]),
        ("forest", ["sklearn.ensemble:RandomForestClassifier", "max_depth = 3"]),
        ("both", ["scores of mfcc and sep", "weight = 0.2"]),
        ("tuned-front_end.hop=64", ["Lei and Mak", "front_end.hop = 64"]),
    ],
)
def test_a_name_is_spelled_out_as_the_config_defines_it(tmp_path, name, words):
    systems = {
        "sep": {"C": 3},
        "tree": {"method": "duration"},
        "forest": {"method": "sklearn.ensemble:RandomForestClassifier", "max_depth": 3},
        "both": {"fuse": ["mfcc", "sep"], "weight": 0.2},
        "tuned": {"method": "sep", "front_end": {"hop": 32}, "sweep": {"front_end.hop": [64, 128]}},
    }
    plan = Plan([made.save_config(tmp_path, made.tiny_study(tmp_path) | {"systems": systems})])
    about = spell_out(name, plan.study, plan.systems, detects=False)
    assert all(word in about for word in words)


def test_a_timeline_has_our_style_and_leaves_the_callers_alone():
    timeline = Timeline(r"$\nonsense$.wav")
    timeline.add(made.noise(1))
    timeline.save(io.BytesIO(), [])  # would raise if taken for mathematics
    assert matplotlib.rcParams["text.parse_math"]
