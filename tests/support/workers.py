"""Workers in trouble."""

import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from distributed import WorkerPlugin

from wholinks_build.work.stages import Stages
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


def interrupted(stages, job, *arguments, **options):
    """Runs the job as if Ctrl-C came after that many stages. False if it ended sooner."""
    run, counter = Stages.run, itertools.count()

    def run_or_stop(self, name, stage):
        if next(counter) == stages:
            raise KeyboardInterrupt
        return run(self, name, stage)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stages, "run", run_or_stop)
        try:
            job(*arguments, **options)
        except KeyboardInterrupt:
            return True
    return False
