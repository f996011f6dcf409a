"""Runs a job in a process that is killed at its n-th step: an operation on a file, or a write to a socket."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.connection import wait

from wholinks_build import build_site
from wholinks_build.hosting.bucket import Bucket
from wholinks_build.hosting.publish import publish

_STEPS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link", "http.client.send"}
# Starting a process also collects the exit status of others, which only one thread can read.
_collecting = threading.Lock()
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["wholinks_build.building", "wholinks_build.hosting.publish"])


def build(source, site):
    build_site(source, site, jobs=1)


def upload(site, url, endpoint):
    publish(site, Bucket(url, endpoint))


def run_until(step, touching, job, *arguments):
    """Counts the steps whose subject has `touching` in it. Returns how many there were, or None if it was killed."""
    taken = _context.Value("i", 0, lock=False)
    process = _context.Process(target=_child, args=(dict(os.environ), taken, step, touching, job, arguments))
    with _collecting:
        process.start()
    wait([process.sentinel])
    with _collecting:
        process.join()
    assert process.exitcode in (0, -signal.SIGKILL), process.exitcode
    return None if process.exitcode else taken.value


def _child(environment, taken, step, touching, job, arguments):
    os.environ.clear()
    os.environ.update(environment)
    numbers = itertools.count(1)

    def count(event, subjects):
        if event in _STEPS and touching in str(subjects[0]):
            taken.value = number = next(numbers)
            if number == step:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    job(*arguments)
