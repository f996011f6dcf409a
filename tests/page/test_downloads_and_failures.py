"""Downloads, and what the page does when its host changes or goes away."""

import csv

import pytest

from page.sites import HUB, RIVAL, serve
from support import servers
from support.browser import answer, ask, search, shown_hosts, shown_text
from support.graphs import site_of

pytestmark = pytest.mark.browser

CSV = "[data-export=csv] >> nth=0"


def saved(page):
    with page.expect_download() as download:
        page.click(CSV)
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    return download.value.suggested_filename, {row["host"] for row in rows}


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("", "host-in-new"),
        ("level=domain&release=old", "domain-in-old"),
        ("subdomains=1&view=out", "subdomains-out-new"),
        ("view=lost", "host-lost-new-since-old"),
    ],
)
def test_a_download_is_named_for_its_scope_and_release(live, query, name):
    ask(live, f"host={HUB}&{query}")
    assert saved(live)[0] == f"{HUB}-{name}.csv"


@pytest.mark.parametrize("pause", [0, 150])
def test_a_double_click_saves_one_file(fresh, host, pause):
    files = []
    fresh.on("download", lambda download: files.append(download.suggested_filename))
    fresh.goto(f"{host.url}index.html?host={HUB}")
    answer(fresh)
    with fresh.expect_download():
        fresh.dblclick(CSV, delay=pause)
    fresh.wait_for_timeout(1000)
    assert files == [f"{HUB}-host-in-new.csv"]
    assert saved(fresh)[0] == files[0]


def test_a_long_download_can_be_stopped(fresh, folder):
    files = []
    fresh.on("download", lambda download: files.append(download))
    with serve(folder) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        answer(fresh)
        usual, host.fault = host.fault, lambda exchange: setattr(exchange, "stalls", True)
        fresh.click(CSV)
        fresh.click("button:text-is('Stop')")
        host.fault = usual
        assert (fresh.inner_text(CSV), files) == ("CSV", [])


def linkers_named(word):
    return {f"{word}{number}.org" for number in range(6000)}


@pytest.mark.parametrize("query", ["", "&release=one"])
def test_after_a_rebuild_a_download_is_the_new_builds_list(fresh, tmp_path, query):
    site = site_of({(linker, HUB) for linker in linkers_named("old")}, tmp_path, release="one")
    with serve(site) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}{query}")
        answer(fresh)
        site_of({(linker, HUB) for linker in linkers_named("new")}, tmp_path, release="two", keep=1)
        assert saved(fresh) == (f"{HUB}-host-in-two.csv", linkers_named("new"))
        fresh.wait_for_selector("#cost >> text=The site was rebuilt")
        assert set() < set(shown_hosts(fresh)) < linkers_named("new")


def test_a_list_that_a_rebuild_removed_is_not_left_on_the_page(fresh, tmp_path):
    site = site_of({("a.org", HUB), ("a.org", "gone.com")}, tmp_path, release="one")
    with serve(site) as host:
        fresh.goto(f"{host.url}index.html?host=gone.com")
        answer(fresh)
        site_of({("a.org", HUB)}, tmp_path, release="two", keep=1)
        fresh.click("[data-export=csv]")
        fresh.wait_for_selector("text=the new build does not have that list")
        assert (answer(fresh), shown_hosts(fresh)) == ("missing", [])


class Outage:
    """While it lasts, each connection is closed without a reply."""

    def __init__(self, ending=""):
        self.ending, self.lasts = ending, False

    def __call__(self, exchange):
        if self.lasts and exchange.name.endswith(self.ending):
            raise ConnectionResetError
        exchange.headers["Cache-Control"] = "no-store"


@pytest.mark.parametrize("lost", ["", ".bin"], ids=["everything", "after the worker's script"])
def test_with_the_host_gone_before_python_starts_a_search_blames_the_network(fresh, folder, lost):
    with servers.serve(folder, outage := Outage(lost)) as host:
        fresh.goto(f"{host.url}index.html")
        front, outage.lasts = shown_hosts(fresh), True
        assert search(fresh, "lonely.org") == "error"
        assert "The network is down" in fresh.inner_text(".failure")
        assert not any(word in fresh.inner_text(".failure") for word in ("missing", "policy", "rebuilt"))
        assert (shown_hosts(fresh), fresh.url) == (front, f"{host.url}index.html")
        outage.lasts = False
        fresh.click("text=Try again")
        assert (answer(fresh), fresh.inner_text("h1")) == ("ready", "lonely.org")


def test_a_failure_leaves_the_last_answer_at_its_address(fresh, folder):
    with servers.serve(folder, outage := Outage()) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        answer(fresh)
        before, outage.lasts = (shown_hosts(fresh), fresh.url), True
        assert ask(fresh, f"host={RIVAL}&release=old") == "error"
        assert "network is down" in shown_text(fresh)
        fresh.click(CSV)
        fresh.wait_for_selector(".failure >> text=Nothing was saved")
        assert ask(fresh, f"host={RIVAL}&release=old") == "error"
        assert (fresh.locator(".failure").count(), (shown_hosts(fresh), fresh.url)) == (1, before)
        outage.lasts = False
        fresh.click("text=Try again")
        assert (answer(fresh), fresh.inner_text("h1"), fresh.locator(".failure").count()) == ("ready", RIVAL, 0)


def test_a_policy_that_blocks_the_worker_is_not_taken_for_the_network(fresh, folder):
    with serve(folder, {"Content-Security-Policy": "default-src 'none'; script-src 'self'; worker-src 'none'"}) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}")
        assert answer(fresh) == "error"
        assert "content security policy blocks" in shown_text(fresh)
