"""Work on several cores, with results in order and the same whatever their number."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError

THREADS_VARIABLE = "EARMARK_THREADS"
_MOST_THREADS = 8
_LEAST_TO_FORK = 4  # items for each worker

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_threads() -> int:
    """What a workflow's job was given, or else the cores that this process may run on."""
    if given := os.environ.get(THREADS_VARIABLE):
        return int(given)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Like `map`, on threads, for work that spends its time outside the GIL."""
    threads = threads or usable_threads()
    with threadpool_limits(1):
        if threads == 1:
            yield from map(work, items)
            return
        with ThreadPoolExecutor(threads) as pool:
            yield from _in_order(pool, work, items, threads)


def forked_map(work: Callable[[int], Result], count: int) -> Iterator[Result]:
    """`work` for each number below `count`, on forked processes, which share all that it uses.

    For work on many small arrays, where two threads are slower than one. Only Linux forks safely.
    """
    workers = min(usable_threads(), count // _LEAST_TO_FORK)
    if workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from ordered_map(work, range(count), threads=1)
        return
    context = multiprocessing.get_context("fork")
    with threadpool_limits(1), ProcessPoolExecutor(workers, context, _adopt, (work,)) as pool:
        with warnings.catch_warnings(action="ignore"):  # of idle threads that no worker needs
            pool.submit(int).result()  # the first call forks them all
        try:
            yield from _in_order(pool, _do_adopted, range(count), workers)
        except BrokenExecutor:
            raise EarmarkError(
                "a worker was killed, probably for want of memory. Free some, or set "
                f"{THREADS_VARIABLE}=1."
            ) from None


def _in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Holds only a few results at a time."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > 4 * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


_adopted: list[Callable[[int], Any]] = []  # in a forked worker, its work


def _adopt(work: Callable[[int], Any]) -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    _adopted[:] = [work]
    os.environ[THREADS_VARIABLE] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C
    threading.Thread(target=die_with_parent, daemon=True).start()


def _do_adopted(number: int) -> Any:
    return _adopted[0](number)
