"""Where a build keeps what is not its output: its lock, its scratch, and the cache that outlives it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor
from platformdirs import user_cache_path

from wholinks_build.work.progress import say

# The scratch folder's name where it has to lie inside the output.
INNER_SCRATCH = ".wholinks-work"


def user_cache() -> Path:
    return Path(os.environ.get("WHOLINKS_CACHE") or user_cache_path("wholinks", appauthor=False))


def beside(output: Path, what: str) -> Path:
    output = output.resolve()
    return output.with_name(f".{output.name}.wholinks-{what}")


def scratch_folder(output: Path) -> Path:
    """On the disk that the user chose for the output."""
    return output.resolve() / INNER_SCRATCH if _has_read_only_parent(output) else beside(output, "work")


def _has_read_only_parent(output: Path) -> bool:
    return output.is_dir() and not os.access(output.resolve().parent, os.W_OK)


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Writers of one output take turns. The lock is the system's, so it ends with a killed process."""
    if _has_read_only_parent(output):
        descriptor = os.open(output, os.O_RDONLY)
        try:
            _take_turn(descriptor, output)
            yield
        finally:
            os.close(descriptor)
        return
    path = beside(output, "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("ab") as file:
            _take_turn(file.fileno(), output)
            # The last holder removes the file, and a lock on a removed file keeps nobody out.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return


def _take_turn(descriptor: int, output: Path) -> None:
    if not lock_descriptor(descriptor, blocking=False):
        say(f"Waiting for another build into {output} to end.")
        lock_descriptor(descriptor)
