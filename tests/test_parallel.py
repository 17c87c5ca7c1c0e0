import multiprocessing
import os
import signal
import sys
from itertools import count
from multiprocessing.connection import wait

import numpy as np
import pytest

from earmark.audio.stopping import Stop
from earmark.errors import EarmarkError
from earmark.parallel import THREADS_VARIABLE, forked, forked_map


@pytest.mark.parametrize("cores", ["1", "3"])
def test_forked_work_keeps_its_order_and_its_errors(cores, monkeypatch):
    monkeypatch.setenv(THREADS_VARIABLE, cores)
    numbers, workers = zip(*forked_map(lambda number: (number, os.getpid()), 40), strict=True)
    assert numbers == tuple(range(40))
    assert (os.getpid() in workers) == (cores == "1" or os.uname().sysname != "Linux")

    def fail(number):
        raise EarmarkError(f"clip {number} is bad")

    with pytest.raises(EarmarkError, match="clip 0"):
        list(forked_map(fail, 40))


@pytest.fixture
def workers(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    monkeypatch.setenv(THREADS_VARIABLE, "2")
    with forked(at_once=True) as started:
        yield started


def test_arrays_of_any_size_and_layout_arrive_intact(workers):
    rng = np.random.default_rng(0)
    arrays = [rng.random(size) for size in (0, 1, 700_001, 700_001, 1_100_000, *range(3, 200))]
    arrays += [arrays[2][::3], rng.random((5, 7)).T, None]
    for sent, back in workers.map(np.asarray, zip(arrays, arrays, strict=True), batch=4):
        np.testing.assert_array_equal(back, sent)


def test_endless_jobs_are_read_only_a_little_ahead(workers):
    numbers = count()
    results = workers.map(abs, ((number, -number) for number in numbers))
    assert [next(results) for _ in range(50)] == [(number, number) for number in range(50)]
    assert 50 < next(numbers) < 70


def test_an_error_among_the_jobs_comes_after_the_results_before_it(workers):
    def jobs():
        yield from enumerate(range(7))
        raise EarmarkError("no more")

    done = []
    with pytest.raises(EarmarkError, match="no more"):
        done.extend(result for _, result in workers.map(abs, jobs(), batch=3))
    assert done == list(range(7))


def signal_self(number):
    os.kill(os.getpid(), number)


def test_workers_leave_stopping_to_the_parent_but_end_if_one_is_killed(workers):
    with Stop().on_signals():  # as `detect` has them when it forks
        requests = enumerate([signal.SIGINT, signal.SIGTERM])
        assert list(workers.map(signal_self, requests)) == [(0, None), (1, None)]
        children = multiprocessing.active_children()
        with pytest.raises(EarmarkError, match="a worker was killed"):
            list(workers.map(signal_self, [(2, signal.SIGKILL)]))
    assert len(children) >= 2
    assert all(wait([child.sentinel], timeout=60) for child in children)
