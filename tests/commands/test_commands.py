import csv
import io
import json
import re
import shutil
import subprocess
import sys

import made
import numpy as np
import pytest
import soundfile

import earmark
from earmark.errors import EarmarkError
from earmark.study.plan import Plan

RAW_NOTICE = re.compile(rb"earmark: stdin: no header.*\n")
SCENE = made.scene(12, [(2.0, made.sound("whistle", 70)), (8.0, made.sound("hum", 71))])


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def piped(model, content, *flags):
    done = subprocess.run(
        [*made.EARMARK, "detect", model, "-", *flags], input=content, capture_output=True
    )
    assert (done.returncode, RAW_NOTICE.sub(b"", done.stderr)) == (0, b"")
    return done.stdout.decode()


def test_importing_the_package_and_its_command_line_loads_no_numerics():
    probe = "import sys, earmark.cli; print({'numpy', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_predict_keeps_order_names_bad_files_and_goes_on(model_file, tmp_path):
    made.write(tmp_path / "z.wav", made.take("knock", 40))
    made.write(tmp_path / "=dir/a.flac", made.take("hum", 41))
    (tmp_path / "bad.wav").write_text("notes")
    done = made.earmark("predict", model_file, "z.wav", "bad.wav", "=dir", cwd=tmp_path, ok=False)
    rows = table(done.stdout)
    assert [(row["path"], row["label"]) for row in rows] == [
        ("z.wav", "knock"),
        ("'=dir/a.flac", "hum"),
    ]
    assert sum(
        float(rows[0][f"score_{kind}"]) for kind in ("hum", "knock", "whistle")
    ) == pytest.approx(1, abs=1e-5)
    assert "bad.wav" in done.stderr


def test_arrays_and_files_give_the_same_prediction(model_file, tmp_path):
    path = made.write(tmp_path / "a.wav", np.outer(made.take("hum", 40), [1, 0.5]), 22_050)
    samples = soundfile.read(path, dtype="int16")[0]
    first, *others = earmark.predict(model_file, [path, samples, samples.T], rate=22_050)
    assert [other.scores for other in others] == [pytest.approx(first.scores, abs=1e-5)] * 2


def test_a_file_a_wav_stream_and_pcm_cut_mid_sample_agree(model_file, tmp_path):
    path = made.write(tmp_path / "a.wav", SCENE)
    content = path.read_bytes()
    expected = made.earmark("detect", model_file, path).stdout.replace(str(path), "-")
    assert [row["label"] for row in table(expected)] == ["whistle", "hum"]
    assert piped(model_file, content[:40] + b"\xff\xff\xff\x7f" + content[44:]) == expected
    assert piped(model_file, content[44:-1]) == expected


def test_formats_clips_and_timelines(model_file, tmp_path):
    content = made.write(tmp_path / "a.wav", SCENE).read_bytes()
    extras = ("--clips", tmp_path / "out", "--timelines", tmp_path / "out")
    events = [
        json.loads(line)
        for line in piped(model_file, content, "--format", "jsonl", *extras).splitlines()
    ]
    labels = [
        line.split("\t") for line in piped(model_file, content, "--format", "audacity").splitlines()
    ]
    assert [(float(a), float(b), c) for a, b, c in labels] == [
        (e["onset"], e["offset"], e["label"]) for e in events
    ]
    assert [one.label for one in earmark.predict(model_file, tmp_path / "out")] == [
        "whistle",
        "hum",
    ]
    assert (tmp_path / "out/stdin.png").read_bytes().startswith(b"\x89PNG")


def test_a_live_event_arrives_before_the_stream_ends_and_a_closed_pipe_is_quiet(model_file):
    pcm = (SCENE * 32767).astype("<i2").tobytes()
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*made.EARMARK, "detect", model_file, "-"], **pipes) as process:
        heard = round(3.6 * made.RATE) * 2
        process.stdin.write(pcm[:heard])
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"path,")
        assert b"whistle" in process.stdout.readline()
        process.stdout.close()
        assert RAW_NOTICE.fullmatch(process.communicate(pcm[heard:], timeout=60)[1])


def test_train_reports_an_estimate_and_marks_other_as_background(tmp_path):
    clips = made.class_folders(tmp_path / "clips", count=10, labels=["whistle", "other"])
    done = made.earmark(
        "train", clips, "--method", "sep", "--groups", "^[^_]+", "-o", tmp_path / "model"
    )
    assert "grouped 5-fold" in done.stderr
    assert done.stdout == ""
    assert earmark.Model.load(tmp_path / "model").background == ["other"]


def test_a_few_clips_give_no_figure(tmp_path):
    clips = made.class_folders(tmp_path / "clips", count=3)
    said = made.earmark("train", clips, "--method", "sep", cwd=tmp_path).stderr
    assert "Labelling clips: too little to tell" in said
    assert "%" not in said.replace("95% intervals", "")
    assert earmark.info(tmp_path / "clips.earmark")["estimate"] == {}
    again = made.earmark("train", clips, "--method", "sep", cwd=tmp_path, ok=False)
    assert "clips.earmark: it exists" in again.stderr


def test_a_short_recording_without_labels_is_one_example_named_after_it(tmp_path):
    files = [made.write(tmp_path / f"call_{n}.wav", made.take("whistle", n)) for n in range(2)]
    assert earmark.train(files[0], finder="energy").event_classes == ["call"]
    assert earmark.train(files, finder="energy").event_classes == ["call"]
    with pytest.raises(EarmarkError, match="it has no label file"):
        earmark.train(made.write(tmp_path / "night.wav", made.noise(31)))


def test_training_takes_arrays():
    model = earmark.train(
        {kind: [made.take(kind, n) for n in range(5)] for kind in ("hum", "hiss")}, method="asst"
    )
    assert earmark.predict(model, made.take("hiss", 9))[0].label == "hiss"


def test_nothing_but_a_model_is_ever_overwritten(corpus, model_file, tmp_path):
    precious = made.write(tmp_path / "take.wav", SCENE)
    with pytest.raises(EarmarkError, match="is not a model"):
        earmark.train(corpus, precious)
    with pytest.raises(EarmarkError, match="input model"):
        earmark.adapt(model_file, precious, model_file, corpus=corpus)


def test_each_method_adapts_in_its_own_way(corpus, model_file, tmp_path):
    kinds = ["whistle", "hum", "knock"] * 8
    place = made.scene(
        75, [(1 + 3 * n, made.sound(kind, 80 + n)) for n, kind in enumerate(kinds)], 0.01
    )
    assert not earmark.adapt(earmark.train(corpus, method="sep"), place).changed
    tree = earmark.train(corpus, method="asst")
    adapted = earmark.adapt(tree, [made.take(kind, 80 + n) for n, kind in enumerate(kinds)])
    assert (
        adapted.model.system.moments_[0, :, -1, -1].sum()
        > tree.system.moments_[0, :, -1, -1].sum()
        == 30
    )
    with pytest.raises(EarmarkError, match="--corpus"):
        earmark.adapt(model_file, place)
    earmark.adapt(model_file, place, tmp_path / "new", corpus=corpus)
    assert [event.label for event in earmark.detect(tmp_path / "new", place)] == kinds


def test_init_targets_the_rarer_class_and_never_overwrites(tmp_path):
    clips = made.class_folders(tmp_path / "my clips", labels=["007", "no"])
    next(clips.glob("007/*")).unlink()
    shutil.copy(
        made.write(tmp_path / "noises/Road: wet.wav", made.noise(3)), tmp_path / "noises/fan.wav"
    )
    config = earmark.init(clips, noise=tmp_path / "noises", folder=tmp_path)
    plan = Plan([config])
    assert plan.study.corpora["clips"].target == "007"
    assert plan.designs["robustness"].unseen_tests() == ["fan_0dB"]
    with pytest.raises(EarmarkError, match="already exists"):
        earmark.init(clips, folder=tmp_path)


def test_init_never_targets_background_and_names_each_corpus_apart(tmp_path):
    studies = []
    for site in ("site1", "site2"):
        clips = made.class_folders(tmp_path / site / "clips", count=2, labels=["tap", "Noise"])
        next(clips.glob("Noise/*")).unlink()
        studies.append(Plan([earmark.init(clips, folder=tmp_path / site)]).study)
    assert studies[0].corpora["clips"].target == "tap"
    assert studies[0].name != studies[1].name


def test_init_writes_the_public_study_with_its_lists(tmp_path):
    plan = Plan([earmark.init(public=True, folder=tmp_path)])
    wanted = plan.inventory.downloads("corpora", "screams")
    assert len(wanted) == len(plan.inventory.entries["screams"])
    assert wanted[0].file.startswith(str(tmp_path / "data"))
