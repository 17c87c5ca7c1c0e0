"""Work on several cores, with results in order and the same whatever their number."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError
from earmark.pickling import Payload, SharedPickler

THREADS_VARIABLE = "EARMARK_THREADS"
_MOST_THREADS = 8
_LEAST_TO_FORK = 4  # items for each worker
_AHEAD = 4  # tasks for each worker
_PATIENCE = 0.1  # seconds of work that are done alone, since a small job is not worth a fork

Tag = TypeVar("Tag")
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
            for future in _ahead((pool.submit(work, item) for item in items), _AHEAD * threads):
                yield future.result()


def forked_map(work: Callable[[int], Result], count: int) -> Iterator[Result]:
    """`work` for each number below `count`, on processes that share all that it uses."""
    with forked(work, most=count // _LEAST_TO_FORK, at_once=True) as workers:
        for _, result in workers.map(work, ((None, number) for number in range(count))):
            yield result


class Workers:
    """Does work in this process. What `forked` gives does the same on several."""

    reads_ahead = False

    def map(
        self,
        work: Callable[[Item], Result],
        jobs: Iterable[tuple[Tag, Item | None]],
        batch: int = 1,
    ) -> Iterator[tuple[Tag, Result]]:
        """Each job's tag, with what `work` makes of its item.

        Only the items travel to workers, `batch` at a time. A job without one just keeps its
        place in the order, and has no result to be used.
        """
        return ((tag, _do(work, item)) for tag, item in jobs)


ALONE = Workers()


@contextmanager
def forked(*shared: object, most: int | None = None, at_once: bool = False) -> Iterator[Workers]:
    """Processes for work on many small arrays, where two threads are slower than one.

    Work is pickled, but for the `shared` objects in it, which they inherit. They read their jobs
    ahead, so they are not for live streams. Only Linux forks safely.
    """
    count = usable_threads() if most is None else min(usable_threads(), most)
    with threadpool_limits(1), ExitStack() as stack:
        if count < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
            yield ALONE
        else:
            yield _Forked(shared, count, 0 if at_once else _PATIENCE, stack)


class _Forked(Workers):
    reads_ahead = True

    def __init__(
        self, shared: Iterable[object], count: int, patience: float, stack: ExitStack
    ) -> None:
        self._pickler = SharedPickler(shared, slots=2 * _AHEAD * count)
        self._count, self._patience, self._stack = count, patience, stack
        self._pool: ProcessPoolExecutor | None = None

    def map(
        self,
        work: Callable[[Item], Result],
        jobs: Iterable[tuple[Tag, Item | None]],
        batch: int = 1,
    ) -> Iterator[tuple[Tag, Result]]:
        jobs = iter(jobs)
        while not (pool := self._started()):
            if (job := next(jobs, None)) is None:
                return
            began = time.thread_time()
            result = _do(work, job[1])
            self._patience -= time.thread_time() - began
            yield job[0], result

        def submit(some: list[tuple[Tag, Item | None]]) -> tuple[list[Tag], Future[list[Any]]]:
            message = self._pickler.pack((work, [item for _, item in some]))
            future = pool.submit(_do_all, message)
            future.add_done_callback(lambda _: self._pickler.release(message))
            return [tag for tag, _ in some], future

        try:
            for tags, future in _ahead(map(submit, _batched(jobs, batch)), _AHEAD * self._count):
                yield from zip(tags, future.result(), strict=True)
        except BrokenExecutor:
            raise EarmarkError(
                "a worker was killed, probably for want of memory. Free some, or set "
                f"{THREADS_VARIABLE}=1."
            ) from None

    def _started(self) -> ProcessPoolExecutor | None:
        if self._pool or self._patience > 0:
            return self._pool
        context = multiprocessing.get_context("fork")
        try:
            self._pool = ProcessPoolExecutor(self._count, context, _adopt, (self._pickler,))
        except (OSError, NotImplementedError):  # some containers have no semaphores
            self._patience = float("inf")
            return None
        self._stack.callback(self._pool.shutdown, cancel_futures=True)
        # The workers and the pool's threads inherit the mask, so that a request to stop is ours to
        # act on, and writing to a dead worker does not end us silently.
        blocked = {signal.SIGINT, signal.SIGTERM, signal.SIGPIPE}
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, blocked)
        try:
            with warnings.catch_warnings(action="ignore"):  # of idle threads that no worker needs
                self._pool.submit(int).result()  # the first call forks them all
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return self._pool


def _ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The items, each once `count` more have been taken. An error waits for its turn."""
    taken: deque[Item] = deque()
    try:
        for item in items:
            taken.append(item)
            if len(taken) > count:
                yield taken.popleft()
    except Exception:
        yield from taken
        raise
    yield from taken


def _batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size`, then the rest, even if an error ends the items."""
    batch: list[Item] = []
    try:
        for item in items:
            batch.append(item)
            if len(batch) == size:
                yield batch
                batch = []
    except Exception:
        yield batch
        raise
    yield batch


_picklers: list[SharedPickler] = []  # in a worker, its parent's


def _adopt(pickler: SharedPickler) -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    def die_when_told() -> None:
        while signal.sigwaitinfo({signal.SIGTERM}).si_pid != os.getppid():
            pass  # it was sent to the whole group, and the parent may want to finish
        os._exit(1)

    _picklers[:] = [pickler]
    os.environ[THREADS_VARIABLE] = "1"
    for watch in (die_with_parent, die_when_told):
        threading.Thread(target=watch, daemon=True).start()


def _do(work: Callable[[Item], Any], item: Item | None) -> Any:
    return None if item is None else work(item)


def _do_all(message: Payload) -> list[Any]:
    work, items = _picklers[0].unpack(message)
    return [_do(work, item) for item in items]
