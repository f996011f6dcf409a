"""The History tab and citations."""

import json
import re
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import pytest

from page.sites import HUB, serve, yearly_links, yearly_site
from support.browser import answer, ask, shown_hosts, shown_text
from support.graphs import site_of
from support.views import shown
from wholinks.drivers.driver import Driver
from wholinks.page import bridge
from wholinks.page.history_charts import top_share
from wholinks.site import Site
from wholinks_build.prerender.markup import Markup


def linkers(year):
    return {source for source, target in yearly_links(year) if target == HUB}


@pytest.mark.browser
def test_a_point_leads_to_its_release_and_a_bar_to_its_list(fresh, years):
    def follow(chart, title):
        fresh.locator(".chart", has_text=chart).locator("a", has_text=re.compile(title)).click()
        assert answer(fresh) == "ready"
        return dict(parse_qsl(urlsplit(fresh.url).query))

    with serve(years) as host:
        fresh.goto(f"{host.url}index.html?host={HUB}&view=history&limit=1000")
        assert answer(fresh) == "ready"
        whole = shown_text(fresh)
        assert "for want of a host level: 2013 and 2020" in whole
        assert follow("Hosts linking in", f"^2016: {len(linkers(2016))} hosts")["release"] == "2016"
        assert set(shown_hosts(fresh)) == linkers(2016)
        fresh.go_back()
        fresh.wait_for_selector("[data-state=ready] .chart")
        assert shown_text(fresh) == whole
        # 2013 has no hosts, so 2014 is compared with 2012.
        lost = linkers(2012) - linkers(2014)
        assert follow("New and lost", f"^2014: {len(lost)} lost")["since"] == "2012"
        assert set(shown_hosts(fresh)) == lost

        fresh.click("text=Cite")
        answer(fresh)
        text, bibtex = fresh.locator("pre").all_inner_texts()
        url = f"{host.url}index.html?host={HUB}&view=lost&release=2014&since=2012&limit=1000"
        assert re.search(rf" {re.escape(url)} \(accessed \d{{4}}-\d\d-\d\d\)\.$", text)
        assert f"url = {{{url}}}" in bibtex

        assert ask(fresh, "host=of2016.com") == "missing"
        fresh.click("text=See its history")
        assert (answer(fresh), "It is only in release" in shown_text(fresh)) == ("ready", False)  # 2019 is a cut.
        fresh.set_viewport_size({"width": 320, "height": 640})
        for more in ("", "&linkers=1"):
            ask(fresh, f"host={HUB}&view=history{more}")
            assert fresh.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_counts_are_sent_ahead_at_the_same_address(years):
    query, pieces = f"host={HUB}&view=history", []
    whole = Driver().run(bridge.JOBS["view"](Site(f"{years}/"), query), pieces.append)
    (glance,) = map(json.loads, pieces)
    html = Markup({}).write(glance["content"])
    assert (glance["query"], whole["query"]) == (query, query)
    assert (f"2016: {len(linkers(2016))} hosts" in html, "not counted yet" in html) == (True, True)


def test_a_download_has_what_the_view_shows(years):
    query = f"host={HUB}&view=history&level=domain&linkers=1&only=de&limit=1000"
    hosts = re.findall(r'data-host="(.*?)"', shown(years, query)[1])
    lines = shown(years, f"{query}&format=csv", "export")["text"].splitlines()
    assert hosts == [line.split(",")[0] for line in lines[1:]]
    assert {host[-3:] for host in hosts} == {".de"}


def test_points_lie_by_date_and_by_share_of_the_graph(tmp_path):
    for year, size in ((2000, 10), (2001, 100), (2004, 1000)):
        site = site_of({(f"s{number}.com", HUB) for number in range(size - 1)}, tmp_path, str(year))
    ranks = shown(site, f"host={HUB}&view=history")[1].partition("Rank, as a share")[2]
    points = [tuple(map(float, point)) for point in re.findall(r'cx="(.*?)%" cy="(.*?)"', ranks)]
    assert points == [(10, 150), (30, 75), (90, 0)]
    assert "It is only in release <a" in shown(site, "host=s500.com&view=history")[1]


@pytest.mark.parametrize(
    ("rank", "size", "share"), [(1, 1, "100%"), (1, 3, "34%"), (7, 100, "7%"), (3, 300_000_000, "0.000001%")]
)
def test_a_share_is_rounded_up(rank, size, share):
    assert top_share(rank, size) == share


def test_one_release_has_no_history_but_is_named_and_cited(tmp_path):
    options = {"title": "R&D {100%}", "creator": "Ann_B", "base_url": "https://example.org/", "date": "2020-03"}
    site = yearly_site(tmp_path, {2020: options})
    html = shown(site, f"host={HUB}")[1]
    assert "view=history" not in html
    query = unescape(re.search(r'Release 2020, dated 2020-03\. <a href="\?(.*?)">Cite', html)[1])
    text, bibtex = map(unescape, re.findall("<pre>(.*?)</pre>", shown(site, query)[1], re.S))
    (release,) = json.loads((site / "wholinks.json").read_text())["releases"]
    assert text.startswith(f"Ann_B. Who links to {HUB}. R&D {{100%}}. Release 2020, dated 2020-03. ")
    for fact in (release["graphs"][0]["data"]["id"], release["provenance"]["sources"][0]["sha256"]):
        assert (fact in text, fact in bibtex) == (True, True)
    assert f"url = {{https://example.org/?host={HUB}&view=in&release=2020}}" in bibtex
    assert r"R\&D \textbraceleft{}100\%\textbraceright{}}}," in bibtex
    assert r"author = {{Ann\_B}}," in bibtex
