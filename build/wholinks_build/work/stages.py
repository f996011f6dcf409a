"""A build's scratch folder, in which finished stages outlive a kill."""

import hashlib
import os
import pickle
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wholinks.errors import InputError
from wholinks_build.work.files import replacing, write_whole
from wholinks_build.work.folders import scratch_folder
from wholinks_build.work.progress import say

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def key_of(*facts: object) -> str:
    """A name that changes when any of the facts does."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def file_version(path: Path) -> object:
    """What tells a file from itself once changed, without reading it. Unlike the others, `ctime` cannot be set back."""
    if not path.exists() or path.is_dir():
        return str(path)
    if not path.is_file():
        return os.urandom(8)  # A pipe never holds the same twice.
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def run[T](self, name: str, stage: Callable[[Path], T]) -> T:
        """The result of `stage`, which is given an empty folder. If an earlier run finished it, it does not run."""
        done = self.folder / f"{name}.done"
        if done.exists():
            earlier: T = pickle.loads(done.read_bytes())
            return earlier
        self.discard(name)
        (self.folder / name).mkdir()
        result = stage(self.folder / name)
        write_whole(done, pickle.dumps(result), durable=False)
        return result

    def discard(self, name: str) -> None:
        """Free the disk of a stage whose files no later stage needs. It still counts as finished."""
        shutil.rmtree(self.folder / name, ignore_errors=True)

    def empty(self, name: str) -> None:
        """Discard every stage within that name."""
        for done in (self.folder / name).glob("*.done"):
            self.within(name).discard(done.stem)

    def within(self, name: str, *depends_on: object) -> Stages:
        """A group of stages. `depends_on` is all that they depend on besides the job."""
        return Stages(self.folder / (f"{name}-{key_of(*depends_on)}" if depends_on else name))


class Total[T]:
    """What the parts of a pass add up to, in any order. It is saved after each, so a finished part outlives a kill."""

    def __init__(self, stages: Stages, name: str, empty: Callable[[], T]) -> None:
        self._path, self._lock = stages.folder / f"{name}.total", threading.Lock()
        self._finished: set[int]
        self.value: T
        self._finished, self.value = pickle.loads(self._path.read_bytes()) if self._path.exists() else (set(), empty())

    def add[Part](self, number: int, read: Callable[[], Part], add: Callable[[T, Part], None]) -> None:
        """Threads may call this side by side. A part that an earlier run added is not read."""
        if number in self._finished:
            return
        part = read()
        with self._lock:
            add(self.value, part)
            self._finished.add(number)
            with replacing(self._path, locked=True, durable=False) as draft, draft.open("wb") as file:
                pickle.dump((self._finished, self.value), file)


@contextmanager
def scratch_for(output: Path, job: object) -> Iterator[Stages]:
    """Stages for `job`, which describes all that the result depends on, or is None if nothing may be taken up again.

    Those of another job are cleared away. Hold `locked(output)` around this.
    """
    folder = scratch_folder(output)
    label = folder / "job"
    # Stages are not flushed to the disk, so those from before a restart of the machine may have holes.
    key = key_of(job, _BOOT_ID.exists() and _BOOT_ID.read_text())
    if job is not None and label.exists() and label.read_text() == key:
        say("Going on from the stages that an earlier run finished.")
    else:
        _clear(folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    label.write_text(key)
    try:
        yield Stages(folder)
    except InputError:
        # Other input makes another job, so these stages would never be used.
        _clear(folder)
        raise
    _clear(folder)


def _clear(folder: Path) -> None:
    # First the label, so that a half-removed folder is never taken up again.
    (folder / "job").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
