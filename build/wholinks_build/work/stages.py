"""A build's scratch folder, in which finished stages outlive a kill."""

import os
import pickle
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import lock_descriptor

from wholinks.errors import InputError
from wholinks_build.work.progress import say

T = TypeVar("T")


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, name: str, stage: Callable[[Path], T]) -> T:
        """The result of `stage`, which is given an empty folder. If an earlier run finished it, it does not run."""
        done = self.folder / f"{name}.done"
        if done.exists():
            earlier: T = pickle.loads(done.read_bytes())
            return earlier
        self.discard(name)
        (self.folder / name).mkdir()
        result = stage(self.folder / name)
        write_whole(done, pickle.dumps(result))
        return result

    def discard(self, name: str) -> None:
        """Free the disk of a stage whose files no later stage needs. It still counts as finished."""
        shutil.rmtree(self.folder / name, ignore_errors=True)

    def empty(self, name: str) -> None:
        """Discard every stage within that name."""
        for done in (self.folder / name).glob("*.done"):
            self.within(name).discard(done.stem)

    def within(self, name: str) -> "Stages":
        return Stages(self.folder / name)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step."""
    unfinished = unfinished_name(path)
    unfinished.write_bytes(content)
    unfinished.replace(path)


def unfinished_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.wholinks-part")


def beside(output: Path, what: str) -> Path:
    """A place for our own files next to the output, so on the disk that the user chose."""
    output = output.resolve()
    return output.with_name(f".{output.name}.wholinks-{what}")


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Writers of one output take turns. The lock is the system's, so it ends with a killed process."""
    path = beside(output, "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("ab") as file:
            if not lock_descriptor(file.fileno(), blocking=False):
                say(f"Waiting for another build into {output} to end.")
                lock_descriptor(file.fileno())
            # The last holder removes the file, and a lock on a removed file keeps nobody out.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return


@contextmanager
def scratch_for(output: Path, job: str | None) -> Iterator[Stages]:
    """Stages for `job`, which describes all that the result depends on. Those of another job are cleared away.

    Hold `locked(output)` around this.
    """
    folder = beside(output, "work")
    label = folder / "job"
    if job is not None and label.exists() and label.read_text() == job:
        say("Going on from the stages that an earlier run finished.")
    else:
        _clear(folder)
    folder.mkdir(exist_ok=True)
    label.write_text(job or "")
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
