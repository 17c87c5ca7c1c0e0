"""Work on several cores, with results in order and the same whatever their number.

A fork copies the locks of FFmpeg's, JAX's and our own threads, but not the threads that would
release them. So workers are forked only while the system shows that this process has one thread.
Otherwise they are new Pythons, which loky starts without running the caller's script again.
This process works too, and never waits for one to start.
"""

import mmap
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits
lazy import cloudpickle
lazy from joblib.externals.loky import process_executor

from earmark.errors import EarmarkError

CORES_VARIABLE = "EARMARK_THREADS"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_MAX_CORES = 8
_AHEAD = 4  # batches for each core, whose results wait their turn
_QUEUED = 2  # batches for each worker
_MAX_BATCH = 8
_ALIGNMENT = 64


def usable_cores() -> int:
    """What a workflow's job was given, or else the cores that this process may run on."""
    if given := os.environ.get(CORES_VARIABLE):
        return int(given)
    return min(os.process_cpu_count() or 1, _MAX_CORES)


def thread_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`, for work that spends its time outside the GIL."""
    with threadpool_limits(1), ThreadPoolExecutor(count := usable_cores()) as pool:
        yield from pool.map(work, items, buffersize=_AHEAD * count)


def process_map[Result](work: Callable[[int], Result], count: int) -> Iterator[Result]:
    """`work` for each number below `count`, where its arrays are too small for threads to gain."""
    with all_cores() as cores:
        jobs = ((None, number) for number in range(count))
        yield from (result for _, result in cores.map(work, jobs, batch_for(count)))


def batch_for(count: int) -> int:
    """As many of `count` jobs as may travel together and still be shared evenly."""
    return max(1, min(count // (16 * usable_cores()), _MAX_BATCH))


class Cores:
    """This process alone. It reads no job ahead, so it suits a live stream."""

    reads_ahead = False

    def map[Tag, Item, Result](
        self,
        work: Callable[[Item], Result],
        jobs: Iterable[tuple[Tag, Item | None]],
        batch: int = 1,
    ) -> Iterator[tuple[Tag, Result]]:
        """Each job's tag, with what `work` makes of its item.

        Only `work` and the items travel to workers, `batch` at a time. A job without an item just
        keeps its place in the order, and has no result to be used.
        """
        return ((tag, _do(work, [item])[0]) for tag, item in jobs)


ONE_CORE = Cores()
_kept: ContextVar[Cores | None] = ContextVar("kept", default=None)


@contextmanager
def all_cores(wanted: bool = True) -> Iterator[Cores]:
    """Meanwhile BLAS has one thread, here as in the workers, so that sums have one order."""
    with threadpool_limits(1), ExitStack() as stack:
        yield (_kept.get() or _pool(stack)) if wanted else ONE_CORE


@contextmanager
def keeping_workers() -> Iterator[None]:
    """For work in many stages, which then share one set of workers."""
    with ExitStack() as stack, _kept.set(_pool(stack)):
        yield


def _pool(stack: ExitStack) -> Cores:
    if usable_cores() > 1 and not multiprocessing.current_process().daemon:
        with suppress(OSError, NotImplementedError):  # a full disk, or no semaphores
            return _Pool(usable_cores() - 1, stack)
    return ONE_CORE


def _has_one_thread() -> bool:
    return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1


class _Batch(NamedTuple):
    tags: Sequence[Any]
    items: Sequence[Any]
    outcome: Future[Any]  # the results, or the file in which a worker left them


class _Pool(Cores):
    """This process and its workers.

    All that travels goes in files. Workers then share the memory of the work's arrays, and one
    that is killed cannot leave half a message in a pipe, for which loky would wait for ever.
    """

    reads_ahead = True

    def __init__(self, workers: int, stack: ExitStack) -> None:
        self._workers, self._usable = workers, True
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
        self._rehearsals: list[Future[Path]] = []
        self._queued: list[Future[Any]] = []
        start = process_executor.ProcessPoolExecutor  # imported before the threads are counted
        # Workers inherit the mask, so that a request to stop is ours to act on.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            self._executor = start(
                workers,
                context=multiprocessing.get_context("fork") if _has_one_thread() else None,
                initializer=partial(_begin_worker, os.getpid(), self._folder),
                env=ONE_THREAD | {"PYTHONSAFEPATH": "1"},
            )
            stack.callback(self._end)
            self._queued.append(self._executor.submit(int))  # the first call starts them all
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def map[Tag, Item, Result](
        self,
        work: Callable[[Item], Result],
        jobs: Iterable[tuple[Tag, Item | None]],
        batch: int = 1,
    ) -> Iterator[tuple[Tag, Result]]:
        waiting: deque[_Batch] = deque()
        with ExitStack() as stack:

            @cache
            def work_file() -> Path:
                file = _pack(work, self._folder)
                stack.callback(file.unlink, missing_ok=True)
                return file

            try:
                for some in batched(jobs, batch, strict=False):
                    tags, items = zip(*some, strict=True)
                    outcome = self._sent(work_file, items) or self._done_here(work, items)
                    waiting.append(_Batch(tags, items, outcome))
                    while waiting and (
                        waiting[0].outcome.done() or len(waiting) > _AHEAD * (self._workers + 1)
                    ):
                        yield from _results(work, waiting.popleft())
                while waiting:
                    yield from _results(work, waiting.popleft())
            except BrokenExecutor:
                raise EarmarkError(
                    "a worker was killed, probably for want of memory. Free some, or set "
                    f"{CORES_VARIABLE}=1."
                ) from None

    def _done_here(self, work: Callable[[Any], Any], items: Sequence[Any]) -> Future[Any]:
        outcome: Future[Any] = Future()
        try:
            outcome.set_result(_do(work, items))
        except Exception as error:  # it waits its turn, as a worker's does
            outcome.set_exception(error)
        return outcome

    def _sent(self, work_file: Callable[[], Path], items: Sequence[Any]) -> Future[Path] | None:
        """None unless a worker has room for them."""
        if not self._usable or all(item is None for item in items):
            return None
        try:
            if not self._rehearsals:  # each loads its libraries on a batch that nobody waits for
                self._rehearsals += (self._submit(work_file(), items) for _ in range(self._workers))
            self._queued = [one for one in self._queued if not one.done()]
            if len(self._queued) < _QUEUED * sum(one.done() for one in self._rehearsals):
                self._queued.append(self._submit(work_file(), items))
                return self._queued[-1]
        except OSError:  # a full disk
            self._usable = False
        return None

    def _submit(self, work_file: Path, items: Sequence[Any]) -> Future[Path]:
        outcome: Future[Path] = self._executor.submit(
            _do_packed, work_file, _pack(items, self._folder)
        )
        return outcome

    def _end(self) -> None:
        # loky trips over a batch that it has yet to hand out.
        while not all(one.running() or one.done() for one in self._rehearsals + self._queued):
            time.sleep(0.001)
        self._executor.shutdown(kill_workers=True)


def _results(work: Callable[[Any], Any], batch: _Batch) -> Iterator[tuple[Any, Any]]:
    try:
        results = batch.outcome.result()
    except OSError:  # the disk had no room for them
        results = _do(work, batch.items)
    return zip(batch.tags, _taken(results) if isinstance(results, Path) else results, strict=True)


def _do(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [None if item is None else work(item) for item in items]


def _begin_worker(parent: int, folder: Path) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    os.environ[CORES_VARIABLE] = "1"
    threading.Thread(target=end_with_parent, daemon=True).start()
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")  # it would take shared arrays for a leak


def _do_packed(work_file: Path, items_file: Path) -> Path:
    return _pack(_do(_shared(work_file), _taken(items_file)), items_file.parent)


def _pack(content: object, folder: Path) -> Path:
    """A new file: the content's arrays, its pickle, then where each of these lies."""
    descriptor, name = tempfile.mkstemp(dir=folder)
    arrays: list[pickle.PickleBuffer] = []
    pickled, spans = cloudpickle.dumps(content, 5, arrays.append), []
    with os.fdopen(descriptor, "wb") as file:
        for part in [*(array.raw() for array in arrays), pickled]:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            spans.append(slice(file.tell(), file.tell() + file.write(part)))
        file.write(pickle.dumps(spans) + spans[-1].stop.to_bytes(8))
    return Path(name)


def _unpack(content: memoryview) -> Any:
    *arrays, pickled = (
        content[span] for span in pickle.loads(content[int.from_bytes(content[-8:]) :])
    )
    return pickle.loads(pickled, buffers=arrays)


@lru_cache(2)  # a search alternates between the work of its two stages
def _shared(path: Path) -> Any:
    with path.open("rb") as file:
        return _unpack(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)))


def _taken(path: Path) -> Any:
    """Read and delete."""
    with path.open("rb") as file:
        file.readinto(content := bytearray(path.stat().st_size))
    path.unlink()
    return _unpack(memoryview(content))
