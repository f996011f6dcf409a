"""Evidence in a browser: on a site and in both snapshots."""

import csv
import re

import pytest

from page.sites import serve
from support.browser import answer, ask, search, shown_text
from support.graphs import random_links, write_links
from support.plain_backlinks import Backlink, PlainBacklinks, distinct, random_rows, tallies, write_rows
from support.views import shown
from wholinks_build import build_site
from wholinks_build.snapshot.packing import pack

HOSTILE = '<img src=x onerror="document.title=1">{0}'
ROWS = random_rows(6, 40, 150) + [
    (
        Backlink(f"h{n}.org", "shop.com", f"https://h{n}.org/{k}", f"https://shop.com/p/{k % 2}", f"a{k}", "link", ""),
        "2020-02-03",
        "2021-04-05",
    )
    for n in range(40)
    for k in range(1 + n % 13)
]
ROWS += [
    (
        Backlink("h39.org", "shop.com", 'https://h39.org/"><b>', "https://shop.com/", HOSTILE, "link", "ugc"),
        "2020",
        "2020",
    ),
    (Backlink("h39.org", "shop.com", "ftp://h39.org/file", "https://shop.com/", "ftp", "link", ""), "2020", "2020"),
]
PLAIN = PlainBacklinks(distinct(ROWS))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    build_site(write_links(folder / "2019.tsv", random_links(1, 20, 40) | {("h1.org", "shop.com")}), folder / "site")
    replay_url = "https://archive.example/{timestamp}/{url}"
    build_site(write_rows(folder / "2021.csv", ROWS), folder / "site", evidence=True, replay_url=replay_url)
    return folder / "site"


def cells(page):
    return page.eval_on_selector_all(
        "tbody tr", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def check_the_three_views(page):
    linkers = PLAIN.of("shop.com")
    ask(page, "host=shop.com&view=anchors")
    assert {text: (int(a), int(b)) for text, a, b in cells(page)} == tallies(linkers, "anchor")
    ask(page, "host=shop.com&view=targets&level=domain")
    assert {f"https://{url}": (int(a), int(b)) for url, a, b in cells(page)} == tallies(linkers, "target_url")
    ask(page, "host=shop.com&view=backlinks")
    with page.expect_download() as download:
        page.click("[data-export=csv]")
    with open(download.value.path(), newline="", encoding="utf-8") as file:
        assert set(map(tuple, list(csv.reader(file))[1:])) == PLAIN.rows(linkers)


@pytest.mark.browser
def test_a_visit(fresh, site):
    with serve(site) as host:
        fresh.goto(f"{host.url}index.html?host=shop.com")
        answer(fresh)
        opener = fresh.locator('[data-host="h38.org"] [aria-expanded]')
        opener.scroll_into_view_if_needed()
        place = opener.bounding_box()["y"]
        opener.click()
        fresh.wait_for_selector(".opened")
        assert (opener.inner_text(), round(opener.bounding_box()["y"] - place)) == ("13", 0)
        assert fresh.locator(".opened li").count() == 10
        assert fresh.get_attribute(".opened li a", "href") == "https://archive.example/20210405/https://h38.org/0"
        fresh.reload()
        answer(fresh)
        fresh.click("text=All these backlinks")
        fresh.wait_for_selector("text=13 backlinks lead to shop.com from h38.org")
        fresh.go_back()
        fresh.wait_for_selector(".opened")

        ask(fresh, "host=shop.com&view=backlinks&from=h39.org")
        assert (HOSTILE in shown_text(fresh), fresh.locator("#results img").count()) == (True, 0)
        away = fresh.eval_on_selector_all(".backlinks div a", "links => links.map(a => [a.protocol, a.rel])")
        assert {tuple(each) for each in away} == {("https:", "nofollow noopener noreferrer")}

        search(fresh, "http://www.shop.com/p/1/#top")
        fresh.click("text=See the links to")
        count = sum(each.target_url.endswith("shop.com/p/1") for each in PLAIN.dates)
        fresh.wait_for_selector(f"text={count} backlinks lead to")
        check_the_three_views(fresh)


@pytest.mark.browser
@pytest.mark.parametrize("suffix", [".html", ".zip"])
def test_a_snapshot(fresh, site, tmp_path, suffix):
    pack(site, snapshot := tmp_path / f"snapshot{suffix}")
    fresh.goto((snapshot if suffix == ".html" else tmp_path / "wholinks-viewer.html").as_uri())
    if suffix == ".zip":
        fresh.set_input_files("input[type=file]", snapshot)
    fresh.wait_for_selector("#results[data-state=ready]")
    check_the_three_views(fresh)


def test_a_release_without_evidence_shows_none_of_it(site):
    _, newest = shown(site, "host=shop.com&follow=1&order=count&open=h1.org")
    (older,) = re.findall(r'href="\?([^"]*release=2019[^"]*)"', newest)
    state, html = shown(site, older.replace("&amp;", "&"))
    assert (state, "h1.org" in html) == ("ready", True)
    assert not re.search("Backlinks|Anchors|Top pages|Followed|Most backlinks|aria-expanded", html)
    assert all(word in newest for word in ("Anchors", "Top pages", "Followed only", "Most backlinks first"))
