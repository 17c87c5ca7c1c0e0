import io
import json
import struct
import subprocess
import time
from datetime import datetime

import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.audio.audiomoth import expanded
from earmark.audio.clock import LiveClock, recorder_stamp
from earmark.audio.recording import Format, assemble
from earmark.corpus.listing import CorpusSource
from earmark.errors import EarmarkError

SCENE = made.scene(5, [(2.0, made.sound("whistle", 70))])
ELEVEN = "2027-01-02T23:00:00"


def stamp(file):
    return (found := recorder_stamp(file)) and found.isoformat()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20270102_230000.WAV", ELEVEN),
        ("S4A09154_20270102$230000.wav", ELEVEN),
        ("New Recording 2027-01-02 at 23.00.00.m4a", ELEVEN),
        ("20270102T230000Z.flac", f"{ELEVEN}+00:00"),
        ("20270102T230000Z_pond.flac", f"{ELEVEN}+00:00"),
        ("site_20270102T230000+1000.wav", f"{ELEVEN}+10:00"),
        ("20270102_230000-0330_pond.wav", f"{ELEVEN}-03:30"),
        ("2027-01-02T23:00:00+05:45.wav", f"{ELEVEN}+05:45"),
        ("20270102_230000_UTC+2.wav", f"{ELEVEN}+02:00"),
        ("20270102_230000_UTC.wav", f"{ELEVEN}+00:00"),
        ("20270102_230000-0001.wav", ELEVEN),
        ("20270102_230000-02.wav", ELEVEN),
        ("20270102_230000T.WAV", ELEVEN),
        ("20270102_230000_AM07.wav", ELEVEN),
        ("2027-01-02 at 11.00.00 PM.m4a", None),
        ("2027-01-02 at 11.00.00 p.m..m4a", None),
        ("2027-01-02_11-00-00_PM_2.m4a", None),
        ("20270102_0001.wav", None),
        ("270102_230000.wav", None),
        ("20271302_230000.wav", None),
        ("120270102_230000.wav", None),
        ("20270102_230000-20270103_060000.wav", None),
    ],
)
def test_only_a_name_that_is_clearly_one_moment_is_a_stamp(tmp_path, name, expected):
    (tmp_path / name).touch()
    assert stamp(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("chunk", "content", "zone"),
    [
        (b"guan", b"GUANO|Version: 1.0\nMake: x\nTimestamp: 2027-01-02T23:00:00-05:00\n", "-05:00"),
        (b"LIST", b"INFOICMT....Recorded at 23:00:00 02/01/2027 (UTC+5:30) by AudioMoth", "+05:30"),
        (b"LIST", b"INFOICMT....Recorded at 23:00:00 02/01/2027 (UTC) by AudioMoth", "+00:00"),
        (b"bext", bytes(256 + 32 + 32) + b"2027-01-0223:00:00" + bytes(264), ""),
    ],
    ids=["guano", "audiomoth", "audiomoth in utc", "broadcast wav"],
)
def test_metadata_is_a_stamp(tmp_path, chunk, content, zone):
    file = made.write(tmp_path / "a.wav", SCENE)
    assert stamp(file) is None
    file.write_bytes(file.read_bytes() + chunk + struct.pack("<I", len(content)) + content)
    assert stamp(file) == ELEVEN + zone
    file = file.rename(tmp_path / "20270102_230000.WAV")
    assert stamp(file) == ELEVEN + zone
    assert stamp(file.rename(tmp_path / "20270103_090000.WAV")) == "2027-01-03T09:00:00"


def live_starts(arrivals, busy=0.0):
    """When a stream seems to have begun at each of its seconds, given when each comes."""
    now = 0.0

    def blocks():
        nonlocal now
        for arrival in arrivals:
            now = max(now, arrival)
            yield np.zeros(made.RATE)

    clock, starts = LiveClock(True, bool, lambda: 1.8e9 + now), []
    for _ in clock.tap(blocks()):
        starts.append(clock.start and round(clock.start.timestamp() - 1.8e9, 3))
        now += busy
    return starts


def test_the_live_clock_sees_through_delay_and_lost_audio_and_is_not_fooled_by_a_file():
    due = np.arange(1.0, 101)
    assert set(live_starts(np.maximum(due, 20))) == {0}  # the first seconds waited in buffers
    assert set(live_starts(np.ceil(due / 2) * 2)[3:]) == {0}  # it comes in bursts
    assert live_starts(due + 2 * (due > 50))[51:] == [2] * 49
    assert set(live_starts(due / 500)) == set(live_starts(due / 500, busy=1)) == {None}


def test_a_stall_is_named_and_ends_the_event_and_times_then_follow_the_clock(model_file):
    pcm = (made.scene(3, [(1, made.sound("whistle", 70))]) * 32767).astype("<i2").tobytes()
    command = [*made.EARMARK, "detect", model_file, "-", "--clock", "--format", "jsonl"]
    with subprocess.Popen(
        command, **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE), bufsize=0
    ) as process:
        process.stdin.write(pcm[: round(1.6 * made.RATE) * 2])
        pending = json.loads(process.stdout.readline())
        resumed = time.time()
        process.stdin.write(pcm)
        sent = time.time()
        later = json.loads(process.stdout.readline())
        assert b"the stream stalled at 1.6 s" in process.communicate(timeout=60)[1]
    assert (pending["label"], later["onset"]) == ("whistle", pytest.approx(2.6, abs=0.1))
    assert datetime.fromisoformat(pending["time"]).timestamp() < resumed - 3
    assert resumed - 2.2 < datetime.fromisoformat(later["time"]).timestamp() < sent


def audiomoth_block(count):
    return np.r_[[1 if count >> bit & 1 else -1 for bit in range(32)], np.zeros(224)] / 2**15


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(0, 600)), max_size=4),
    st.lists(st.integers(0, 3000)),
)
def test_an_audiomoth_block_becomes_its_silence_however_the_file_is_read(parts, cuts):
    sounds = [made.noise(1, 0.1, length)[:length] for _, length in parts]
    stored, whole = (
        np.concatenate(
            [
                [0.5],
                *(
                    np.r_[silence(count), sound]
                    for (count, _), sound in zip(parts, sounds, strict=True)
                ),
            ],
            dtype=np.float32,
        )
        for silence in (audiomoth_block, lambda count: np.zeros(256 * count))
    )
    decoded = iter([Format(8000, 1), *np.split(stored[:, None], sorted(cuts))])
    np.testing.assert_array_equal(
        np.concatenate(list(assemble(expanded(decoded)).blocks))[:, 0], whole
    )


def test_a_triggered_recording_has_true_times_to_search_and_to_train_on(model_file, tmp_path):
    stored = np.r_[audiomoth_block(200 * made.RATE // 256), SCENE]
    file = made.write(tmp_path / "20270102_230000T.WAV", np.int16(stored * 2**15))
    times = [one.time for one in earmark.detect(model_file, file) if one.label == "whistle"]
    assert [f"{one:%H:%M}" for one in times] == ["23:03"]
    file.with_suffix(".txt").write_text("202\t202.6\twhistle\n")
    assert earmark.check(file).classes[-1]["total s"] == 0.6


def test_two_files_of_a_folder_with_one_start_are_named_and_the_page_shows_the_zone(
    model_file, tmp_path, capsys
):
    for name in ("a/20270102T230000+1000_1", "a/20270102T230000+1000_2", "b/20270102T230000+1000"):
        made.write(tmp_path / f"{name}.wav", SCENE)
    list(earmark.detect(model_file, tmp_path, report=tmp_path / "page.html"))
    assert capsys.readouterr().err.count("claim the same start") == 1
    assert "23:00:02 +10:00" in (tmp_path / "page.html").read_text().replace(":01 ", ":02 ")


def test_a_time_is_added_where_it_is_known_and_its_lack_is_named(model_file, tmp_path):
    for name in ("20270102_235959.wav", "unknown.wav"):
        made.write(tmp_path / name, SCENE)
    done = made.earmark("detect", model_file, tmp_path, "--clock", ok=False)
    header, known, unknown = (line.split(",") for line in done.stdout.splitlines())
    assert header == ["path", "onset", "offset", "label", "score", "time"]
    elapsed = datetime.fromisoformat(known[-1]) - datetime(2027, 1, 2, 23, 59, 59)
    assert (elapsed.total_seconds(), unknown[-1]) == (float(known[1]), "")
    assert done.stderr.count("no time of day") == done.stderr.count("unknown.wav") == 1


def test_a_given_start_is_for_one_recording(model_file):
    (event,) = earmark.detect(model_file, SCENE, start="2027-01-02 23:00+01:00")
    assert event.time.isoformat().startswith("2027-01-02T23:00:0")
    with pytest.raises(EarmarkError, match="one recording"):
        earmark.detect(model_file, [SCENE, SCENE], start=ELEVEN)
    for vague in ("23:00", "2027-01-02"):
        with pytest.raises(EarmarkError, match="no date and time"):
            earmark.detect(model_file, SCENE, start=vague)
    with pytest.raises(EarmarkError, match="too fast to be live"):
        list(earmark.detect(model_file, io.BytesIO(bytes(range(256)) * 4000), clock=True))


def test_a_raven_table_and_the_index_of_clips_lead_back_to_the_sources(model_file, tmp_path):
    nights = [made.write(tmp_path / site / "20270102_230000.wav", SCENE) for site in "ab"]
    (tmp_path / "out").mkdir()
    (tmp_path / "out/index.csv").write_text("mine")
    flags = ("--format", "raven", "--clock", "--clips", "out")
    table = made.earmark("detect", model_file, "a", "b", *flags, cwd=tmp_path).stdout
    begins = [float(line.split("\t")[3]) for line in table.splitlines()[1:]]
    assert begins == pytest.approx([2, 7], abs=0.1)
    assert table.splitlines()[1].split("\t")[5:7] == ["0.0", "8000.0"]  # crowsetta needs floats
    (tmp_path / "out/table.txt").write_text(table)
    for listed in ("table.txt", "index-2.csv"):
        entries = CorpusSource(str(tmp_path / "out" / listed)).entries()
        assert [(one.file, one.label, one.start) for one in entries] == [
            (night, "whistle", begins[0]) for night in nights
        ]
    index = made.rows(tmp_path / "out/index-2.csv")
    assert {row["clip"] for row in index} == {one.name for one in tmp_path.glob("out/*.wav")}
    assert [row["time"][:18] for row in index] == [ELEVEN[:18]] * 2
    assert (tmp_path / "out/index.csv").read_text() == "mine"
