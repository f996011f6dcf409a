"""Progress and messages, on standard error."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import NoReturn

from tqdm import tqdm

# Its own lock is shared between processes, and warns of a leak when `| head` ends this one.
tqdm.set_lock(threading.RLock())


def progress(label: str, total: float | None) -> tqdm[NoReturn]:
    """A bar with the time left. Quick stages show none, and a log gets a line now and then."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=label,
        disable=not label,
        total=total,
        delay=0.5 if terminal else 5,
        mininterval=0.2 if terminal else 15,
        maxinterval=60,
        smoothing=0,
        miniters=0,
        leave=not terminal,
        bar_format="{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left"
        if total
        else "{desc}: {elapsed} gone",
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


_task = threading.local()


def counted[T](bar: tqdm[NoReturn], given_up: threading.Event, task: Callable[[], T]) -> T:
    """Run one of the bar's tasks on this thread. It may `report` how far it is, which ends it once `given_up`."""
    _task.bar, _task.given_up, _task.done = bar, given_up, 0.0
    try:
        result = task()
        report(1)
        return result
    finally:
        _task.bar = None


def report(share_done: float) -> None:
    if (bar := getattr(_task, "bar", None)) is not None:
        if _task.given_up.is_set():
            raise CancelledError
        bar.update(share_done - _task.done)
        _task.done = share_done
