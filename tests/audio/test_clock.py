import io
import struct
from datetime import datetime

import made
import numpy as np
import pytest

import earmark
from earmark.audio.clock import LiveClock, recorder_stamp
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


def live_start(arrivals):
    """When a stream began, if a second of it comes at each of these times."""
    clock = LiveClock(iter(1.8e9 + np.asarray(arrivals)).__next__)
    list(clock.tap([np.zeros(made.RATE)] * len(arrivals)))
    return clock.start and clock.start.timestamp() - 1.8e9


def test_the_live_clock_sees_through_delay_and_lost_audio_and_is_not_fooled_by_a_file():
    due = np.arange(1.0, 101)
    assert live_start(np.maximum(due, 4)[:12]) == 0  # the first seconds waited in the pipe
    assert live_start(due + 600 * (due > 50)) == 600  # the computer slept
    assert live_start(due / 500 + 2 * (due > 1)) is None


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
