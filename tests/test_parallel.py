import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import count

import numpy as np
import psutil
import pytest

from earmark import parallel
from earmark.errors import EarmarkError
from earmark.parallel import all_cores, keeping_workers, process_map


@pytest.fixture
def cores(batches_sent):
    with all_cores() as started:
        yield started


def test_work_keeps_its_order_and_its_errors_and_shares_its_workers(batches_sent):
    def fail(number):
        raise EarmarkError(f"clip {number} is bad")

    with keeping_workers():
        for _ in range(2):
            numbers, processes = zip(*process_map(lambda at: (at, os.getpid()), 400), strict=True)
            assert numbers == tuple(range(400))
            (worker,) = multiprocessing.active_children()
            assert set(processes) == {os.getpid(), worker.pid}
        with pytest.raises(EarmarkError, match="clip 0"):
            list(process_map(fail, 40))
    assert not worker.is_alive()


def test_arrays_of_any_size_and_layout_arrive_intact(cores):
    rng = np.random.default_rng(0)
    arrays = [rng.random(size).astype("f2") for size in (0, 1, 700_001, 3)]
    arrays += [arrays[2][::3], rng.random((5, 7)).T, None]
    offset = rng.random(1001)
    jobs = zip(arrays, arrays, strict=True)
    for sent, back in cores.map(lambda one: (one, offset), jobs, batch=len(arrays)):
        np.testing.assert_equal(back, None if sent is None else (sent, offset))


def test_endless_jobs_are_read_only_a_little_ahead(cores):
    numbers = count()
    results = cores.map(abs, ((number, -number) for number in numbers))
    assert [next(results) for _ in range(50)] == [(number, number) for number in range(50)]
    assert next(numbers) < 70


def test_workers_leave_stopping_to_the_parent_and_a_killed_one_is_an_error(cores):
    parent = os.getpid()

    def signal_worker(number):
        return os.getpid() != parent and not os.kill(os.getpid(), number)

    requests = enumerate([signal.SIGINT, signal.SIGTERM])
    assert list(cores.map(signal_worker, requests)) == [(0, True), (1, True)]
    with pytest.raises(EarmarkError, match="a worker was killed"):
        list(cores.map(signal_worker, [(2, signal.SIGKILL)]))


def test_without_room_for_files_the_work_is_done_here(batches_sent, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert list(process_map(abs, 9)) == list(range(9))
    assert not batches_sent


def test_a_killed_parent_leaves_no_worker_and_no_file(tmp_path):
    code = (
        "import os, time; from earmark.parallel import process_map\n"
        "for pid in process_map(lambda _: time.sleep(0.01) or os.getpid(), 10**5):\n"
        "    if pid != os.getpid(): print(pid, flush=True)"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path), parallel.CORES_VARIABLE: "2"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert list(tmp_path.iterdir()) == []
