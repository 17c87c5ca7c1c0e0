"""`watch` on pipes, files and HTTP."""

import base64
import fcntl
import io
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import av
import made
import numpy as np
import pytest
import soundfile
from watching.made_servers import Watch, Web, free_port, pcm, until

import earmark
from earmark.search import Search
from earmark.watching import listener, watcher

WHISTLE, HUM = made.sound("whistle", 70), made.sound("hum", 70)
SCENE = made.scene(50, [(6, WHISTLE), (9, HUM), (14, WHISTLE), (30, np.tile(WHISTLE, 5))])
SECRET = "s3cret"


@pytest.fixture
def scene(tmp_path):
    return made.write(tmp_path / "scene.wav", SCENE)


def kinds(lines):
    return " ".join(one["kind"] for one in lines)


def test_it_gives_one_start_for_each_bout_that_detect_finds(model_file, scene):
    lines = list(earmark.watch(model_file, {"hall": scene}))
    bouts = list(earmark.detect(model_file, scene, merge_gap=10))
    assert kinds(lines) == "up start start end end start end down"
    assert [len(one["sounding"]) for one in lines] == [0, 1, 2, 1, 0, 1, 0, 0]
    ends = [one for one in lines if one["kind"] == "end"]
    assert [(one["label"], one["onset"], one["offset"], one["score"]) for one in ends] == [
        pytest.approx((one.label, one.onset, one.offset, one.score), abs=0.02) for one in bouts
    ]


def test_an_alert_comes_from_the_first_two_seconds_and_no_source_waits_for_another(
    model_file, tmp_path
):
    os.mkfifo(unwritten := tmp_path / "unwritten")
    with Watch(model_file, f"a={unwritten}", f"b={tmp_path}/later", "c=-", stdin=-1) as watch:
        watch.expect("b", "down")
        watch.process.stdin.write(pcm(SCENE[20 * made.RATE : 32 * made.RATE]))
        watch.process.stdin.flush()
        assert watch.expect("c", "up start")["onset"] == pytest.approx(10, abs=0.1)
        os.mkfifo(tmp_path / "later")
        for said in "down up down", "down up down up down":
            (tmp_path / "later").write_bytes(pcm(made.noise(1)))
            watch.expect("b", said)
        watch.terminate()
        watch.expect("c", "up start end")


def test_a_dead_microphone_is_down_every_time(model_file, tmp_path):
    audio = np.concatenate([made.noise(3), np.zeros(12 * made.RATE)] * 3 + [made.noise(1)])
    lines = list(earmark.watch(model_file, {"hall": made.write(tmp_path / "a.wav", audio)}))
    assert kinds(lines) == "up down up down up down up down"
    assert "dead" in lines[1]["reason"]


def test_a_muted_camera_is_down_though_its_codec_flickers(model_file):
    with av.open(file := io.BytesIO(), "w", "wav") as output:
        track = output.add_stream("g722", rate=made.RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 12 * made.RATE), np.int16), "s16", "mono")
        frame.sample_rate = made.RATE
        output.mux(track.encode(frame))
    with Web(lambda *_: (200, {}, file.getvalue())) as web:
        lines = earmark.watch(model_file, {"hall": f"http://{web.host}"})
        assert "muted" in next(one for one in lines if one["kind"] == "down")["reason"]
        lines.close()


def test_a_stall_is_down_and_the_heartbeat_says_so(model_file, tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "DEAF_SECONDS", 1)
    monkeypatch.setattr(watcher, "HEARTBEAT_SECONDS", 0.3)
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = os.open(pipe, os.O_RDWR)
    os.write(writer, pcm(made.noise(1)))
    with closing(earmark.watch(model_file, {"hall": pipe})) as lines:
        assert "no audio" in next(one for one in lines if one["kind"] == "down")["reason"]
        assert next(one for one in lines if one["kind"] == "heartbeat")["up"] is False
        os.write(writer, pcm(made.noise(1)))
        next(one for one in lines if one["kind"] == "up")
    os.close(writer)


def test_a_machine_that_falls_behind_skips_live_audio_but_not_a_files(
    model_file, scene, tmp_path, monkeypatch, capfd
):
    def slowly(search, *arguments, found=Search.of_recording):
        time.sleep(0.5)
        return found(search, *arguments)

    monkeypatch.setattr(Search, "of_recording", slowly)
    monkeypatch.setattr(listener, "LATE_SECONDS", 0.2)
    monkeypatch.setattr(listener, "HOPELESS_SECONDS", 0.4)
    assert kinds(earmark.watch(model_file, {"hall": scene})).count("start") == 3
    os.mkfifo(pipe := tmp_path / "pipe")
    os.write(writer := os.open(pipe, os.O_RDWR), pcm(made.noise(1.5)))
    with closing(earmark.watch(model_file, {"hall": pipe})) as lines:
        assert "skipped audio" in next(one for one in lines if one["kind"] == "down")["reason"]
    os.close(writer)
    assert "behind" in capfd.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux how much a pipe holds")
def test_an_unread_output_stops_neither_alerts_nor_the_exit(model_file, scene):
    unread, full = os.pipe()
    os.write(full, bytes(fcntl.fcntl(full, fcntl.F_GETPIPE_SZ)))
    with Web() as phone:
        arguments = model_file, f"a={scene}", "b=-", f"--notify=json://{phone.host}"
        with Watch(*arguments, stdin=-1, stdout=full, stderr=full) as watch:
            until(lambda: len(phone.taken()) >= 3)
            watch.process.terminate()
            assert watch.process.wait(30) == 0
    os.close(unread)
    os.close(full)


def test_http_is_heard_but_leads_to_no_other_address(model_file, scene):
    with Web() as elsewhere:
        other = f"http://{elsewhere.host}/a.mp3"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{other}\n#EXT-X-ENDLIST\n"
        answers = {
            "/sound": (200, {}, scene.read_bytes()),
            "/moved": (302, {"Location": other}, b""),
            "/list.m3u8": (200, {}, playlist.encode()),
        }
        with Web(lambda path, _: answers[path]) as web:
            sources = {path: f"http://me:{SECRET}@{web.host}{path}" for path in answers}
            lines, down = [], set()
            for line in earmark.watch(model_file, sources):
                lines.append(line)
                down |= {line["source"]} if line["kind"] == "down" else set()
                if len(down) == len(sources):
                    break
    assert {one["source"] for one in lines if one["kind"] == "start"} == {"/sound"}
    assert elsewhere.requests == []
    assert SECRET not in json.dumps(lines)


@pytest.mark.skipif(not Path("/usr/share/alsa").is_dir(), reason="needs ALSA's own settings")
def test_a_sound_card_is_heard(model_file, tmp_path):
    stereo = np.repeat(SCENE[: 12 * made.RATE], 3 * 2)  # at 48 kHz
    (raw := tmp_path / "card.raw").write_bytes(pcm(stereo))
    card = f'pcm.card {{ type file slave.pcm null file "/dev/null" infile "{raw}" }}'
    (tmp_path / ".asoundrc").write_text(card)
    with Watch(model_file, "a=alsa:card", "b=alsa:none", env={"HOME": str(tmp_path)}) as watch:
        watch.expect("b", "down")
        until(lambda: "whistle" in [one.get("label") for one in watch.of("a")])
        watch.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_a_closed_log_and_a_hung_service_stop_no_alert(model_file, scene, tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    with (
        Web() as phone,
        socket.create_server(("127.0.0.1", 0)) as hung,
        Path("/dev/full").open("w") as log,
    ):
        hosts = f"127.0.0.1:{hung.getsockname()[1]}", phone.host
        services = [f"--notify=json://{host}" for host in hosts]
        command = [*made.earmark_after(no_room), "watch", model_file, f"hall={scene}", *services]
        done = subprocess.run([*command, f"--clips={tmp_path}/c"], stdout=log, stderr=log)
    assert done.returncode == 0
    assert list((tmp_path / "c").iterdir()) == []
    *alerts, _ = phone.taken()
    assert [one["message"].split()[1] for one in alerts] == ["whistle", "hum", "whistle"]
    sound, _ = soundfile.read(io.BytesIO(base64.b64decode(alerts[0]["attachments"][0]["base64"])))
    assert earmark.predict(model_file, sound)[0].label == "whistle"


def test_clips_stay_within_their_limit_and_spare_other_files(model_file, scene, tmp_path):
    mine = made.write(tmp_path / "clips/20000101T000000.000Z-keep.wav", SCENE)
    lines = earmark.watch(model_file, {"../a": scene}, clips=mine.parent, clips_limit=0.2)
    saved = [Path(one["clip"]) for one in lines if "clip" in one]
    kept = set(mine.parent.iterdir()) - {mine}
    assert mine.exists()
    assert 0 < sum(one.stat().st_size for one in kept) <= 200_000
    assert {saved[-1]} < kept < set(saved)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([f"rtsp://me:{SECRET}@127.0.0.1/?a=b"], "source 1 has no name"),
        ([f"a=rtps://me:{SECRET}@127.0.0.1/"], "no address of a stream"),
        ([f"a=rtsp://me:{SECRET}/x@127.0.0.1/"], "percent-encode"),
        ([f"a=rtsp:/me:{SECRET}@127.0.0.1/"], "no address of a stream"),
        ([f"a=me:{SECRET}@127.0.0.1/x"], "no address of a stream"),
        ([f"a={__file__}"], "it is not audio"),
        (["a=-", "--notify=mqtt://127.0.0.1"], "mqtt://HOST/TOPIC"),
        (["a=env:NOT_SET_HERE"], "NOT_SET_HERE is not set"),
        (["a=-", "a=b"], "two sources are named a"),
        (["a=-", "b=-"], "share one pipe"),
        (["a=."], "no live source"),
        (["a=-", f"--notify=ntfi://{SECRET}"], "--notify number 1 is no URL"),
        (["--test"], "nothing to test"),
        ([], "give 1 to"),
    ],
)
def test_a_mistake_fails_at_once_and_quotes_no_secret(model_file, arguments, complaint):
    done = made.earmark("watch", model_file, *arguments, ok=False)
    assert complaint in done.stderr
    assert SECRET not in done.stderr + done.stdout


def test_a_source_in_place_of_the_model_is_not_quoted():
    done = made.earmark("watch", f"a=rtsp://me:{SECRET}@127.0.0.1/", "b=-", ok=False)
    assert done.stderr == "earmark: the model is missing. Name it before the sources.\n"


def test_the_test_notification_tells_which_service_fails(model_file):
    with Web() as phone:
        urls = f"json://127.0.0.1:{free_port()}/{SECRET}", f"json://{phone.host}"
        done = made.earmark(
            "watch", model_file, *(f"--notify={u}" for u in urls), "--test", ok=False
        )
    assert len(phone.taken()) == 1
    assert "Sent a test to --notify number 2" in done.stderr
    assert "number 1 (JSON) did not take" in done.stderr
    assert SECRET not in done.stderr
