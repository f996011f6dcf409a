"""Runs a task over a stream of items on this machine's threads. Unlike `Workers`, it takes items as they come."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

# More would only wait for the one thread that brings the items and takes the results.
_MOST_THREADS = 8
_LARGEST_REUSED_BLOCK = 31 << 20


def reuse_freed_memory(size: int = _LARGEST_REUSED_BLOCK) -> None:
    """Once glibc has freed a block of this size it reuses smaller ones, where it would fault each in anew."""
    bytes(min(size, _LARGEST_REUSED_BLOCK))


def in_threads[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """The results in order. Only the calling thread takes items, and it keeps only a few ahead."""
    threads = min(jobs or _MOST_THREADS, _MOST_THREADS, os.process_cpu_count() or 1)
    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(task, items, buffersize=2 * threads)
