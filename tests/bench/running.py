"""What the benchmarks share: running a command as a user would, scratch folders, sizes and tables."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(order=True)
class Cost:
    seconds: float
    memory: int = 0
    """The peak of all its processes together, without mapped files."""
    disk: int = 0
    """The peak of what it wrote into the watched folder."""


def measure(command, watch=None, statuses=(0,), **options):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    process = subprocess.Popen(list(map(str, command)), env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""}, **quiet)
    cost, ended = Cost(0), threading.Event()
    watcher = threading.Thread(target=_watch, args=(psutil.Process(process.pid), watch, cost, ended))
    watcher.start()
    process.wait()
    cost.seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    assert process.returncode in statuses, f"{command} ended with status {process.returncode}"
    return cost


def _watch(process, folder, cost, ended):
    looks = 0
    while not ended.wait(0.025):
        with suppress(psutil.Error):
            memories = [each.memory_info() for each in (process, *(process.children(True) if looks % 10 == 9 else ()))]
            cost.memory = max(cost.memory, sum(memory.rss - getattr(memory, "shared", 0) for memory in memories))
        if folder and looks % 40 == 0:
            cost.disk = max(cost.disk, size_of(folder))
        looks += 1


def size_of(path):
    """The bytes of a file, or of all files in a folder. A file with two names counts once."""
    in_folder = [os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names]
    sizes = {}
    for file in [path] if os.path.isfile(path) else in_folder:
        with suppress(OSError):
            found = os.stat(file)
            sizes[found.st_ino] = found.st_size
    return sum(sizes.values())


def remove(*paths):
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def scratch_folder(given=None):
    """The given folder, which is kept, or a temporary one."""
    if given:
        Path(given).mkdir(parents=True, exist_ok=True)
        yield Path(given).resolve()
    else:
        with tempfile.TemporaryDirectory(prefix="wholinks-bench-") as folder:
            yield Path(folder)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def print_table(titles, *rows):
    heading(*titles)
    for cells in rows:
        row(*cells)
    print()
