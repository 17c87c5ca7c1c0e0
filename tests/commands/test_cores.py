"""The verbs say the same things in the same order, on one core and on several."""

import os
import subprocess
import sys
from itertools import product

import made
import pytest
from audio.made_files import encode

import earmark
from earmark import parallel
from earmark.audio.stopping import Stop

NETWORK = made.CHECKOUT / "tests/fixtures/format2-network.earmark"


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv(parallel.CORES_VARIABLE, "2")


@pytest.fixture
def same_on_one_core(monkeypatch, batches_sent):
    def compare(verb):
        """`verb` adds its results and its faults to a list, which is returned."""
        said = {"1": [], "2": []}
        for cores, own in said.items():
            monkeypatch.setenv(parallel.CORES_VARIABLE, cores)
            verb(own)
            assert bool(batches_sent) == (cores == "2")
        assert list(map(repr, said["2"])) == list(map(repr, said["1"]))
        return said["2"]

    return compare


def scene(seconds):
    kinds = ("whistle", "hum")
    starts = range(1, seconds - 1, 3)
    return made.scene(seconds, [(at, made.sound(kinds[at % 2], at)) for at in starts])


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Short, long, cut and missing recordings, and a folder with none."""
    folder = tmp_path_factory.mktemp("recordings")
    names = [folder / f"{name}.wav" for name in ("a", "missing", "cut", "long", "b")]
    for path, seconds in zip(names, (4, 0, 8, 310, 6), strict=True):
        if seconds:
            made.write(path, scene(seconds))
    names[2].write_bytes(names[2].read_bytes()[:-20_000])
    return [*names, tmp_path_factory.mktemp("empty"), names[0]]


@pytest.mark.parametrize(("finder", "merge_gap"), [("network", 6), ("energy", None)])
def test_detect(finder, merge_gap, paths, model_file, same_on_one_core):
    def detect(said):
        model = NETWORK if finder == "network" else model_file
        for event in earmark.detect(model, paths, merge_gap=merge_gap, on_error=said.append):
            said.append((event, event.signal.tobytes()))

    said = same_on_one_core(detect)
    assert sum(isinstance(one, earmark.EarmarkError) for one in said) == 3
    assert len({one[0].path for one in said if isinstance(one, tuple)}) == 4


def test_predict(paths, model_file, same_on_one_core):
    def predict(said):
        said += earmark.predict(model_file, [*paths, scene(3)], on_error=said.append)

    said = same_on_one_core(predict)
    assert len(said) == len(paths) + 1
    assert ["missing" in str(said[0]), "cut" in str(said[1])] == [True, True]


@pytest.mark.parametrize("make", [made.class_folders, made.annotated_folder])
def test_evaluate(make, tmp_path, same_on_one_core):
    make(tmp_path, ("whistle", "hum"), 3)
    sorted(tmp_path.rglob("*.wav"))[1].write_text("not audio")

    def evaluate(said):
        scores, mistakes, _ = earmark.evaluate(NETWORK, tmp_path, on_error=said.append)
        said += [scores.to_csv(), mistakes.to_csv()]

    assert len(same_on_one_core(evaluate)) == 3


def test_a_bad_file_raises_only_after_the_events_before_it(paths):
    events = earmark.detect(NETWORK, paths)
    assert next(events).path == str(paths[0])
    with pytest.raises(earmark.EarmarkError, match="missing"):
        list(events)


def test_audio_that_may_not_exist_yet_is_not_waited_for():
    recordings = iter([scene(4), "next"])
    next(earmark.detect(NETWORK, recordings))
    assert list(recordings) == ["next"]


def test_a_stop_finishes_what_was_read_and_names_the_rest(paths):
    stop, faults, searched = Stop(), [], 0
    for _ in earmark.detect(NETWORK, paths[:1] * 30, stop=stop, on_error=faults.append):
        stop.requested, searched = True, searched + 1
    assert 0 < searched < 15
    assert ["stopped before" in str(fault) for fault in faults] == [True]


def test_a_folder_of_compressed_files_ends_on_two_cores(tmp_path, monkeypatch):
    """A worker that was forked once FFmpeg had started its threads waited for them for ever."""
    kinds = {"mp3": ("mp3", "mp3"), "m4a": ("ipod", "aac"), "mka": ("matroska", "libopus")}
    for (suffix, kind), seconds in product(kinds.items(), (4, 45, 115)):
        encode(tmp_path / f"{suffix}{seconds}.{suffix}", *kind, scene(seconds), rate=made.RATE)
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    verb = "detect", NETWORK, *[tmp_path] * 3  # enough to be worth a worker
    shared = made.earmark(*verb, timeout=120)
    monkeypatch.setenv(parallel.CORES_VARIABLE, "1")
    assert (shared.stdout, shared.stderr) == (made.earmark(*verb).stdout, "")
    assert len({line.split(",")[0] for line in shared.stdout.splitlines()[1:]}) == 9


@pytest.mark.parametrize("threaded", [False, True])
def test_a_script_without_a_main_guard_runs_once_and_never_forks_a_thread(tmp_path, threaded):
    (tmp_path / "script.py").write_text(
        "import os, threading, time\n"
        "from earmark.parallel import process_map\n"
        "os.register_at_fork(before=lambda: print('forked'))\n"
        f"if {threaded}: threading.Thread(target=time.sleep, args=[999], daemon=True).start()\n"
        "print('began')\n"
        "pids = process_map(lambda _: time.sleep(0.01) or os.getpid(), 10**4)\n"
        "print(any(pid != os.getpid() for pid in pids))\n"
        "pids.close()\n"
    )
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"],
        cwd=tmp_path,
        env=os.environ | parallel.ONE_THREAD,
        capture_output=True,
        text=True,
        timeout=120,
    )
    forks = ["forked"] * (sys.platform == "linux" and not threaded)
    assert (done.stdout.split(), done.stderr) == (["began", *forks, "True"], "")
