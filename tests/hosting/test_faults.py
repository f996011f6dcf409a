"""The command line and `verify` on faulty hosts. Every run is under way at once, so that stalls overlap."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hosting import faults
from hosting.versions import HUB, version_of
from support.graphs import command
from wholinks_build.hosting.verify import verify

LIMIT = 30
VERIFIED = [name for name, case in faults.CASES.items() if case.verify is not None]


@pytest.fixture(scope="module")
def runs(old_site):
    def ask(url):
        return subprocess.run(command("in", url, HUB, "--format", "tsv"), capture_output=True, text=True, timeout=LIMIT)

    with ExitStack() as stack, ThreadPoolExecutor(2) as quick, ThreadPoolExecutor(16) as slow:

        def start(job, name):
            url = stack.enter_context(faults.faulty(old_site, faults.CASES[name]))
            return (slow if name in faults.SLOW else quick).submit(job, url)

        yield {name: start(ask, name) for name in faults.CASES}, {name: start(verify, name) for name in VERIFIED}


@pytest.mark.parametrize("name", VERIFIED)
def test_verify_names_the_fault_and_its_fix(runs, name):
    report, words = runs[1][name].result(), faults.CASES[name].verify
    assert words in str(report)
    assert bool(report.findings) == bool(words)
    assert bool(report.errors) == bool(faults.CASES[name].page)
    assert all(finding.fix for finding in report.findings)


@pytest.mark.parametrize("name", faults.CASES)
def test_the_command_line_answers_rightly_or_names_the_cause(runs, name):
    done, words = runs[0][name].result(), faults.CASES[name].cli
    if words:
        assert (done.returncode, done.stdout) == (3, "")
        assert words in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert version_of(HUB, [line.split("\t")[0] for line in done.stdout.splitlines()[1:]]) == "old"
