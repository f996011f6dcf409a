"""Runs a stage's tasks within a memory budget, on this machine's threads or on a Dask cluster.

A task is a picklable function of one picklable item. It reads shared storage, and may run twice: it
writes only files that are named after its item. Its result must not depend on the budget.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import psutil

from wholinks.errors import InputError
from wholinks_build.work.progress import counted, progress
from wholinks_build.work.threads import reuse_freed_memory

DEFAULT_MEMORY = 4_000_000_000
# What Python, NumPy, Arrow and Numba's compiler take before any work.
_INTERPRETER = 320_000_000
_SMALLEST_TASK = 32_000_000
SMALLEST_MEMORY = 400_000_000


@dataclass(frozen=True)
class Workers:
    executor: Executor
    jobs: int
    task_memory: int
    """Bytes that one task may hold, with its result. `jobs + 1` such shares make the budget."""

    def map[Item, Result](
        self, task: Callable[[Item], Result], items: Sequence[Item], label: str = ""
    ) -> Iterator[Result]:
        """The results in order, with few enough under way that waiting ones stay within the budget."""
        return self._in_order([partial(task, item) for item in items], label, 2 * self.jobs + 1)

    def call(self, tasks: Sequence[Callable[[], Any]], label: str) -> list[Any]:
        """Unlike tasks, with small results. A long one holds up none of the others."""
        return list(self._in_order(tasks, label, len(tasks)))

    def _in_order[Result](self, tasks: Sequence[Callable[[], Result]], label: str, ahead: int) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        waiting, is_local = deque(tasks), isinstance(self.executor, ThreadPoolExecutor)
        given_up = Event()
        # The margin keeps rounding from taking the bar past its end.
        with progress(label, len(tasks) + 1e-6) as bar:
            try:
                while waiting or pending:
                    while waiting and len(pending) < ahead:
                        task = waiting.popleft()
                        task = partial(counted, bar, given_up, task) if is_local else task
                        pending.append(self.executor.submit(task))
                    yield pending.popleft().result()
                    if not is_local:
                        bar.update()
            finally:
                given_up.set()
                for future in pending:
                    future.cancel()

    def items_a_task(self, bytes_each: int, most: int) -> int:
        """How many items of that cost one task may take. Half of a share is left for results that wait."""
        return max(1, min(most, self.task_memory // (2 * bytes_each)))


@contextmanager
def start_workers(
    memory: int | None = None, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Workers]:
    memory = memory or max(SMALLEST_MEMORY, min(DEFAULT_MEMORY, psutil.virtual_memory().total // 2))
    if memory < SMALLEST_MEMORY:
        raise InputError(f"--memory must be at least {SMALLEST_MEMORY // 10**6}MB.")
    spare = memory - _INTERPRETER
    with ExitStack() as stack:
        if scheduler is None:
            cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            jobs = sharing = min(jobs or cores, spare // _SMALLEST_TASK - 1)
            executor: Executor = ThreadPoolExecutor(jobs)
            stack.callback(executor.shutdown, cancel_futures=True)
        else:
            executor, threads = stack.enter_context(_cluster(scheduler))
            jobs, sharing = jobs or sum(threads), max(threads)
        task_memory = spare // (sharing + 1)
        reuse_freed_memory(task_memory // 8)
        yield Workers(executor, jobs, task_memory)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, list[int]]]:
    """The cluster's executor, and the number of threads of each of its workers."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install wholinks with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler with a worker answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False), list(client.nthreads().values())
