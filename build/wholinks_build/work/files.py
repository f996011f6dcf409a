"""The one way to replace a file. The package build runs this too, so it imports nothing of ours."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import IO

_SECONDS_BETWEEN_FLUSHES = 0.1


@contextmanager
def replacing(path: Path, *, locked: bool = False, durable: bool = True) -> Iterator[Path]:
    """A draft to write. If the block ends well it takes the place of `path`, in one step.

    Under a lock the draft has a fixed name, so that the next run finds what a killed one left.
    What is `durable` is also whole after a power cut.
    """
    draft = draft_name(path) if locked else path.with_name(f".wholinks-{os.urandom(8).hex()}.part")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        put_in_place(draft, path, durable)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def flushing_meanwhile(file: IO[bytes]) -> Iterator[None]:
    """Keeps the disk at work while a large file is written, so that little is left to wait for at the end."""
    ended = Event()

    def keep_flushing() -> None:
        while not ended.wait(_SECONDS_BETWEEN_FLUSHES):
            os.fsync(file.fileno())

    with ThreadPoolExecutor(1) as thread:
        flushing = thread.submit(keep_flushing)
        try:
            yield
        finally:
            ended.set()
        flushing.result()


def draft_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.wholinks-part")


def put_in_place(draft: Path, path: Path, durable: bool = True) -> None:
    if durable:
        flush(draft)
    draft.replace(path)
    if durable:
        flush(path.parent)


def write_whole(path: Path, content: bytes, *, locked: bool = False, durable: bool = True) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, locked=locked, durable=durable) as draft:
        draft.write_bytes(content)


def link_or_copy(source: Path, target: Path) -> None:
    """A second name costs nothing, but not every disk can give one."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def flush(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    # Windows and some network disks cannot do this for a folder.
    with suppress(*[OSError] if path.is_dir() else []):
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
