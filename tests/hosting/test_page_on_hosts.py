"""The page in Chromium, on faulty hosts and on real servers."""

from contextlib import ExitStack

import pytest

from hosting import faults, real_servers
from hosting.killing import upload
from hosting.versions import HOSTS, version_at, version_of
from support.browser import answer, ask, chromium, shown_hosts, shown_text
from support.servers import serve
from wholinks_build.hosting.verify import verify

pytestmark = pytest.mark.browser
LIMIT = 30_000


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def visit(browser, url, host=HOSTS[0]):
    page = browser.new_page()
    page.goto(f"{url}index.html?host={host}")
    return page


def shown_version(page, host=HOSTS[0]):
    assert answer(page, LIMIT) == "ready", shown_text(page)
    return version_of(host, shown_hosts(page))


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


def check(page, state, words):
    if words:
        assert (state, shown_hosts(page)) == ("error", [])
        assert words in shown_text(page)
    else:
        assert shown_version(page) == "old"
    page.close()


@pytest.mark.parametrize("name", [name for name in faults.CASES if name not in faults.SLOW])
def test_the_page_answers_rightly_or_names_the_cause(browser, slow_visits, old_site, name):
    with faults.faulty(old_site, faults.CASES[name]) as url:
        page = visit(browser, url)
        check(page, answer(page, LIMIT), faults.CASES[name].page)


@pytest.mark.parametrize("name", faults.SLOW)
def test_the_page_gives_up_on_a_host_that_stays_busy_or_silent(slow_visits, name):
    check(slow_visits[name], slow_visits[name].evaluate("window.ending"), faults.CASES[name].page)


def test_a_visit_outlives_its_build(browser, old_site, new_site, tmp_path):
    with serve(old_site) as host:
        page = visit(browser, host.url)
        assert shown_version(page) == "old"
        host.folder, seen = new_site, []
        for name in HOSTS[::4]:
            ask(page, f"host={name}")
            seen.append(shown_version(page, name))
        assert seen == sorted(seen, reverse=True)
        assert seen[-1] == "new"
        host.folder = tmp_path
        assert ask(page, f"host={HOSTS[1]}&level=domain") == "error"
        assert "missing" in shown_text(page)
        page.close()


@pytest.mark.servers
@pytest.mark.parametrize("server", [real_servers.http_server, real_servers.nginx, real_servers.caddy])
def test_the_page_works_from_a_stock_server(browser, old_site, tmp_path, server):
    with server(old_site, tmp_path) as url:
        page = visit(browser, url)
        check(page, answer(page, LIMIT), "")
        assert version_at(url) == "old"
        report = verify(url)
    assert not report.errors
    assert ("ignores range" in str(report)) == (server is real_servers.http_server)


@pytest.mark.servers
def test_the_page_works_from_a_bucket(browser, old_site, storage):
    upload(old_site, storage.url, storage.endpoint)
    page = visit(browser, storage.public)
    check(page, answer(page, LIMIT), "")
