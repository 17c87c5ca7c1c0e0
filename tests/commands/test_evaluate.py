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
    assert "are this model's own detections" in done.stderr
    assert f"as 1 annotated recording, labelled by {later}/day9.txt" in done.stderr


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
