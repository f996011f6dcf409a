"""Workers in trouble."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from distributed import WorkerPlugin

from wholinks_build.work.workers import Workers


@contextmanager
def cramped(task_memory, jobs=2):
    """A budget far below any that a user can give, so that a small graph takes the many-task paths of a vast one."""
    with ThreadPoolExecutor(jobs) as pool:
        yield Workers(pool, jobs, task_memory)


class DieOnce(WorkerPlugin):
    def __init__(self, mark):
        self.mark, self.started = mark, 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing"
        if self.started == 9 and not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
