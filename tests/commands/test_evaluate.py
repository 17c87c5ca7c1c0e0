"""Training on annotated recordings, and measuring a model."""

import csv
import io
import shutil

import made
import pytest

import earmark
from earmark.errors import EarmarkError
from earmark.study.plan import Plan


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    return made.annotated_folder(tmp_path_factory.mktemp("annotated") / "days", count=4)


@pytest.fixture(scope="module")
def detector(days):
    earmark.train(days, days.with_name("model"), finder="energy")
    return days.with_name("model")


@pytest.fixture
def later(tmp_path):
    return made.annotated_folder(tmp_path / "later", count=1, first=9)


def test_evaluate_prints_each_class_and_lists_the_mistakes(detector, later, tmp_path):
    # Of the four sounds, one is left out, one is unsure and one is wrongly named.
    (later / "day9.txt").write_text("1\t1.6\twhistle\n4.5\t6.3\t?\n7\t7.6\twhistle\n0\t1\tcat\n")
    done = made.earmark("evaluate", detector, later, "--mistakes", tmp_path / "wrong.csv")
    assert list(csv.reader(io.StringIO(done.stdout))) == [
        "label,events,detections,precision,recall,f1,found,false_alarms_per_hour".split(","),  # noqa: SIM905
        ["hum", "0", "2", "0.0", "", "0.0", "", "1000.0"],
        ["whistle", "2", "1", "1.0", "0.5", "0.6667", "0.5", "0.0"],
        ["all", "2", "3", "0.3333", "0.5", "0.4", "0.5", "1000.0"],
    ]
    rows = made.rows(tmp_path / "wrong.csv")
    assert sorted((round(float(row["onset"])), row["label"], row["mistake"]) for row in rows) == [
        (3, "hum", "false alarm"),
        (7, "hum", "false alarm"),
        (7, "whistle", "miss"),
    ]
    assert "no class cat" in done.stderr
    assert "trained on" not in done.stderr
    with pytest.raises(EarmarkError, match="not a list of mistakes"):
        earmark.evaluate(detector, later, mistakes=later / "day9.txt")


def test_evaluate_warns_of_audio_that_trained_the_model_and_counts_it_once(days, detector, later):
    for name in ("copy", "again"):
        for suffix in (".wav", ".txt"):
            shutil.copy(days / f"day0{suffix}", later / f"{name}{suffix}")
    found = earmark.evaluate(detector, later)
    assert "trained on audio from 2 of these files" in found.warnings[0]
    assert found.scores["events"].iloc[-1] == 8


def test_evaluate_scores_what_is_intact_and_names_the_rest(detector, later):
    file, faults = later / "day9.wav", []
    file.write_bytes(file.read_bytes()[: round(4.5 * 2 * made.RATE)])
    found = earmark.evaluate(detector, later, on_error=faults.append).scores.iloc[-1]
    assert (found["events"], found["f1"]) == (2, 1)
    assert "day9.wav" in str(faults[0])


def test_a_detection_that_holds_a_point_label_is_no_false_alarm(detector, later):
    (later / "day9.txt").write_text("".join(f"{at}\t{at}\thum\n" for at in (1.01, 3.59, 5.3)))
    assert earmark.evaluate(detector, later).mistakes["onset"].round().tolist() == [7]


def test_labels_that_are_the_models_own_output_are_named(detector, later):
    track = made.earmark("detect", detector, later / "day9.wav", "--format", "audacity").stdout
    (later / "day9.txt").write_text(track)
    done = made.earmark("evaluate", detector, later)
    assert "are these very detections" in done.stderr
    assert f"as 1 annotated recording, labelled by {later}/day9.txt" in done.stderr


@pytest.mark.parametrize("style", ["csv", "raven", "audacity"])
def test_a_models_printed_detections_score_as_the_model_does(detector, later, tmp_path, style):
    (later / "day9.txt").write_text("1\t1.6\twhistle\n3.4\t4\thum\n7\t7.6\twhistle\n")
    printed = made.earmark("detect", detector, later / "day9.wav", "--format", style).stdout
    (table := tmp_path / "found.txt").write_text(printed)
    figures = set()
    for match in ("iou", "collar", "segment"):
        own, given = (earmark.evaluate(one, later, match=match).scores for one in (detector, table))
        assert own.equals(given)
        figures.add(own["f1"].iloc[-1])
    assert len(figures) > 1


def test_another_tools_detections_are_found_by_name_and_filtered_by_score(later, tmp_path):
    (later / "day9.txt").write_text("1\t1.6\twhistle\n3\t3.6\thum\n")
    (table := tmp_path / "theirs.csv").write_text(
        "filename,onset,offset,event_label,score\n"
        "C:\\data\\day9.wav,1,1.2,whistle,0.9\nC:\\data\\day9.wav,1.3,1.5,whistle,-2\n"
        "C:\\data\\day9.wav,5,6,owl,0.4\nday10.wav,1,2,hum,1\n"
    )
    counts = ["events", "detections", "recall"]
    everything = earmark.evaluate(table, later)
    assert everything.scores[counts].iloc[-1].tolist() == [2, 3, 0.5]
    assert ["no owl" in everything.warnings[0], "day10.wav" in everything.warnings[1]] == [True] * 2
    assert earmark.evaluate(table, later, merge_gap=0.2).scores["detections"].iloc[-1] == 2
    done = made.earmark("evaluate", table, later, "--threshold", "0.5", "--match", "collar")
    assert done.stdout.splitlines()[-1].startswith("all,2,1,0.0,0.0,0.0,0.5")


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("other.wav,1,2,hum,1", "none of its recordings"),
        ("north/day9.wav,1,2,hum,1\nsouth/day9.wav,1,2,hum,1", "may each be"),
        ("day9.wav,1,2,Hum,1", "Use the corpus's names"),
        ("day9.wav,2,1,hum,1", "line 2: a detection needs"),
        ("day9.wav,1,2,hum,high", "'high' is no score"),
        ("day9.wav,1,2,hum,", "'' is no score"),
        ("day9.wav,1000,1600,hum,1", "begins at 1000 s"),
    ],
)
def test_detections_that_cannot_be_placed_are_refused(later, tmp_path, rows, problem):
    (table := tmp_path / "theirs.csv").write_text(f"path,onset,offset,label,score\n{rows}\n")
    with pytest.raises(EarmarkError, match=problem):
        earmark.evaluate(table, later, threshold=0.5)


def test_detections_in_a_copy_count_and_those_in_a_namesake_do_not(later, tmp_path):
    (later / "day9.txt").write_text("1\t1.6\thum\n")
    (table := tmp_path / "theirs.csv").write_text("path,onset,offset\nday9.wav,1,1.6\n")
    shutil.copy(later / "day9.wav", tmp_path)
    assert earmark.evaluate(table, later).scores[["label", "f1"]].iloc[0].tolist() == ["hum", 1]
    made.write(tmp_path / "day9.wav", made.noise(9))
    with pytest.raises(EarmarkError, match=f"none of its recordings.*{later}/day9.wav"):
        earmark.evaluate(table, later)


def test_a_list_is_clips_unless_it_is_called_annotated(detector, later):
    (later / "list.csv").write_text(
        "path,label,start,end\nday9.wav,hum,1,1.6\nday9.wav,hum,3,3.6\n"
    )
    done = made.earmark("evaluate", detector, later / "list.csv")
    assert done.stdout.splitlines()[::2] == [
        "label,clips,predictions,precision,recall,f1",
        "hum,2,1,1.0,0.5,0.6667",
        "all,2,2,0.5,0.5,0.5",
    ]
    assert "add --annotated" in done.stderr
    assert (
        earmark.evaluate(detector, later / "list.csv", annotated=True).scores["detections"].iloc[-1]
        == 4
    )


def test_one_class_of_events_and_a_rare_class_of_clips_train_together(tmp_path):
    days = made.annotated_folder(tmp_path / "days", ["hum"], count=3)
    made.write(tmp_path / "clips/knock/only.wav", made.take("knock", 0))
    model = tmp_path / "model"
    done = made.earmark("train", days, tmp_path / "clips", "--method", "sep", "-o", model)
    shown = made.earmark("info", model).stdout
    for text in ("unchecked, for want of a second group: knock", "detect: background"):
        assert text in done.stderr
        assert text in shown
    assert earmark.info(model)["thresholds"].keys() == {"hum", "knock"}
    assert earmark.predict(model, tmp_path / "clips")[0].label == "knock"


def test_info_reads_a_model_of_format_1():
    shown = made.earmark("info", made.CHECKOUT / "tests/fixtures/format1-sep.earmark").stdout
    assert "Classes: hum, knock, whistle" in shown
    assert "finder energy" in shown


def test_init_makes_annotated_recordings_an_experiment_on_events(days, tmp_path):
    assert Plan([earmark.init(days, folder=tmp_path)]).designs["robustness"].task == "events"


def test_what_lies_between_events_stays_background_beside_a_named_class(days):
    model = earmark.train(days, method="sep", background=["hum"])
    assert model.background == ["background", "hum"]


def test_clips_named_other_test_a_class_named_background(detector, tmp_path):
    made.class_folders(tmp_path, count=3, labels=("whistle", "other"))
    assert earmark.evaluate(detector, tmp_path).scores["clips"].iloc[-1] == 6


def test_clips_of_one_group_are_one_example_of_what_a_threshold_finds(tmp_path):
    made.class_folders(tmp_path, count=12, labels=("whistle", "hum"))
    rows = [
        f"{file},{file.parent.name},{file.parent.name}{number % 3}\n"
        for number, file in enumerate(sorted(tmp_path.glob("*/*.wav")))
    ]
    (tmp_path / "list.csv").write_text("path,label,group\n" + "".join(rows))
    said = made.earmark("train", "list.csv", "--method", "sep", cwd=tmp_path).stderr
    assert said.count("too little was held out") == 2
