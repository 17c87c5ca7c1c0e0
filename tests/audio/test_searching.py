"""`earmark detect` on recordings and streams that do not end well."""

import json
import os
import signal
import subprocess

import made
import numpy as np
import pytest
from audio.made_files import claiming, saved

import earmark
from earmark.audio.stopping import Stop
from earmark.errors import EarmarkError

SCENE = made.scene(12, [(2.0, made.sound("whistle", 70)), (8.0, made.sound("hum", 71))])


def test_events_come_first_and_then_the_damage(model_file, tmp_path):
    (tmp_path / "cut.wav").write_bytes(claiming(saved(SCENE), 10**7))
    made.write(tmp_path / "dead.wav", np.zeros(made.RATE))
    (tmp_path / "notes.txt").write_text("windy")
    done = made.earmark("detect", model_file, tmp_path, "--format", "jsonl", ok=False)
    assert [json.loads(line)["label"] for line in done.stdout.splitlines()] == ["whistle", "hum"]
    assert "cut.wav: truncated before its stated end at 12.00 s" in done.stderr
    assert "dead.wav: a dead or stuck microphone from 0.00 to 1.00 s" in done.stderr
    assert "passed over 1 file " in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_stream_finishes_its_event_and_its_timeline(model_file, tmp_path, number):
    with subprocess.Popen(
        [*made.INTERRUPTIBLE, "detect", model_file, "-", "--timelines", tmp_path],
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    ) as process:
        # The second sound is still going on. Metadata after it, longer than a pipe holds, shows
        # by being accepted that all the sound has been read.
        process.stdin.write(saved(SCENE[: round(8.55 * made.RATE)]))
        process.stdin.write(b"JUNK" + (2**21).to_bytes(4, "little") + bytes(2**20))
        process.stdin.flush()
        process.send_signal(number)
        lines = process.stdout.read().splitlines()
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert [line.split(b",")[3] for line in lines[1:]] == [b"whistle", b"hum"]
    assert (tmp_path / "stdin.png").read_bytes().startswith(b"\x89PNG")


def test_stopping_among_files_says_what_was_not_searched(model_file, tmp_path):
    for name in "ab":
        made.write(tmp_path / f"{name}.wav", np.r_[SCENE, made.noise(600)])
    stop, errors = Stop(), []
    for _ in earmark.detect(model_file, tmp_path, on_error=errors.append, stop=stop):
        stop.requested = True
    assert "a.wav: stopped near" in str(errors[0])
    assert "b.wav" in str(errors[1])


@pytest.mark.parametrize("clips", [".", "events"])
def test_saved_clips_are_not_searched_again(model_file, tmp_path, clips):
    made.write(tmp_path / clips / "night.wav", SCENE)
    errors = []
    for _ in range(2):
        found = earmark.detect(model_file, tmp_path, clips=tmp_path / clips, on_error=errors.append)
        assert [event.path for event in found] == [str(tmp_path / clips / "night.wav")] * 2
    assert errors == []
    assert len(list((tmp_path / clips).glob("night-*.wav"))) == 4


def test_a_folder_that_cannot_be_written_is_named_and_costs_no_event(model_file, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EarmarkError, match="file: nothing can be saved there"):
        earmark.detect(model_file, SCENE, clips=tmp_path / "file")
    errors = []
    events = earmark.detect(model_file, SCENE, clips=tmp_path / "out", on_error=errors.append)
    (tmp_path / "out").rmdir()
    (tmp_path / "out").touch()
    assert len(list(events)) == 2
    assert ["was not saved" in str(error) for error in errors] == [True, True]


def test_an_interrupted_search_of_files_has_a_status_of_its_own(model_file, tmp_path):
    file = made.write(tmp_path / "a.wav", SCENE)
    command = [*made.EARMARK, "detect", model_file, *[file] * 2000]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline(), process.stdout.readline()
        process.terminate()
        assert b"stopped" in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + signal.SIGTERM


def test_sigterm_to_train_leaves_no_scratch_file(corpus, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    command = [*made.EARMARK, "train", corpus, "-o", tmp_path / "model"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Features"))
        process.terminate()
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, list(scratch.iterdir())) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize("samples", range(40_000, 40_576, 97))
def test_a_whole_telephone_mp3_is_whole(model_file, tmp_path, samples):
    file = made.write(tmp_path / "a.mp3", made.noise(3, 0.05)[:samples], 8000)
    assert len(earmark.predict(model_file, file)) == 1


def test_arrays_that_could_mean_two_things_are_refused(model_file):
    chunks = np.split(SCENE, 120)
    with pytest.raises(EarmarkError, match="chunks of one"):
        list(earmark.detect(model_file, iter(chunks)))
    with pytest.raises(EarmarkError, match="clips or channels"):
        earmark.predict(model_file, np.stack(chunks[:5]))
    assert len(earmark.predict(model_file, iter(chunks[:5]))) == 5
    assert set(earmark.__all__) <= set(dir(earmark))


def test_a_background_class_that_the_network_cannot_report_is_not_brought_back(model_file):
    network = earmark.Model.load(made.CHECKOUT / "tests/fixtures/format2-network.earmark")
    network.finder.classes[0], network.background = "gone", network.finder.classes[:1]
    with pytest.raises(EarmarkError, match="never learned"):
        earmark.detect(network, SCENE, background=[""])
    energy = earmark.Model.load(model_file).with_background("hum")
    assert len(list(earmark.detect(energy, SCENE, background=[""]))) == 2


def test_a_raven_table_names_the_channel(model_file, tmp_path):
    file = made.write(tmp_path / "a.wav", np.c_[made.noise(12), SCENE])
    table = made.earmark("detect", model_file, file, "--format", "raven", "--channel", 2).stdout
    assert [line.split("\t")[2] for line in table.splitlines()] == ["Channel", "2", "2"]
