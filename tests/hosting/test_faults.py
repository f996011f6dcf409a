"""The command line, `verify` and the page on faulty hosts. All are begun together, so that their stalls overlap."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hosting import faults
from hosting.versions import HUB, version_of
from hosting.visits import LIMIT, check, visit
from support.browser import answer
from support.graphs import command
from wholinks_build.hosting.verify import verify

VERIFIED = [name for name, case in faults.CASES.items() if case.verify is not None]


@pytest.fixture(scope="module")
def runs(old_site):
    def ask(url):
        return subprocess.run(
            command("in", url, HUB, "--format", "tsv"), capture_output=True, text=True, timeout=LIMIT / 1000
        )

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


@pytest.fixture(scope="module")
def slow_visits(browser, old_site):
    """Begun before the other visits, so that their waiting overlaps. Each page notes how it stood at the limit."""
    with ExitStack() as stack:
        pages = {}
        for name in faults.SLOW:
            pages[name] = visit(browser, stack.enter_context(faults.faulty(old_site, faults.CASES[name])))
            pages[name].wait_for_selector("#progress", state="hidden")
            pages[name].evaluate(
                """limit => { window.ending = new Promise((resolve) => {
                    const results = document.getElementById("results");
                    const look = () => results.dataset.state !== "loading" && resolve(results.dataset.state);
                    new MutationObserver(look).observe(results, { attributes: true });
                    look();
                    setTimeout(() => resolve("still loading"), limit);
                }) }""",
                LIMIT,
            )
        yield pages


@pytest.mark.browser
@pytest.mark.parametrize("name", [name for name in faults.CASES if name not in faults.SLOW])
def test_the_page_answers_rightly_or_names_the_cause(browser, slow_visits, old_site, name):
    with faults.faulty(old_site, faults.CASES[name]) as url:
        page = visit(browser, url)
        check(page, answer(page, LIMIT), faults.CASES[name].page)


@pytest.mark.browser
@pytest.mark.parametrize("name", faults.SLOW)
def test_the_page_gives_up_on_a_host_that_stays_busy_or_silent(slow_visits, name):
    check(slow_visits[name], slow_visits[name].evaluate("window.ending"), faults.CASES[name].page)


@pytest.mark.parametrize("name", faults.CASES)
def test_the_command_line_answers_rightly_or_names_the_cause(runs, name):
    done, words = runs[0][name].result(), faults.CASES[name].cli
    if words:
        assert (done.returncode, done.stdout) == (3, "")
        assert words in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert version_of(HUB, [line.split("\t")[0] for line in done.stdout.splitlines()[1:]]) == "old"
