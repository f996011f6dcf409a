"""What each view shows, held to plain sets and NetworkX."""

import csv
import gzip
import json
import random
from collections import Counter, defaultdict
from itertools import pairwise
from urllib.parse import urlencode

import networkx
import pytest

from page.sites import BOOKS, HUB, OTHER, RIVAL, build, serve, small_links
from support.browser import answer, ask, search, shown_hosts, shown_text

pytestmark = pytest.mark.browser

LINKS = small_links()
GRAPH = networkx.DiGraph(LINKS)
FAMILY = {HUB, f"www.{HUB}", f"blog.{HUB}"}


def linkers(*hosts, links=LINKS):
    return {source for source, target in links if target in hosts} - set(hosts)


def column(page, heading):
    place = page.locator("#results th").all_text_contents().index(heading) + 1
    return [int(text.replace(",", "")) for text in page.locator(f"#results td:nth-child({place})").all_text_contents()]


def every_row(page, query):
    assert ask(page, f"{query}&limit=1000") == "ready", shown_text(page)
    hosts = shown_hosts(page)
    while page.locator("[rel=next]").count():
        page.click("[rel=next]")
        assert answer(page) == "ready"
        hosts += shown_hosts(page)
    assert len(hosts) == len(set(hosts))
    return hosts


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("view=in", linkers(HUB)),
        ("view=out", set(GRAPH[HUB])),
        ("view=mutual", linkers(HUB) & set(GRAPH[HUB])),
        ("subdomains=1", linkers(*FAMILY)),
        ("only=de,ac.uk", {host for host in linkers(HUB) if host.endswith((".de", ".ac.uk"))}),
        ("exclude=com", {host for host in linkers(HUB) if not host.endswith(".com")}),
        ("max-out=3", {host for host in linkers(HUB) if GRAPH.out_degree(host) <= 3}),
        ("hops=2", (linkers(HUB) | linkers(*linkers(HUB))) - {HUB}),
        (f"view=shared&level=host&with={RIVAL}", linkers(HUB) & linkers(RIVAL)),
        (f"view=gap&level=host&with={RIVAL},{OTHER}", (linkers(RIVAL) | linkers(OTHER)) - linkers(HUB) - {HUB}),
        (f"view=gap&with={RIVAL}", linkers(RIVAL) - linkers(*FAMILY) - FAMILY),
        (
            "view=similar&level=host",
            {host for host in GRAPH if sum(GRAPH.has_edge(by, HUB) for by in GRAPH.pred[host]) > 1} - {HUB},
        ),
        ("release=old", linkers(HUB, links=small_links("old"))),
        ("view=new", {f"only-new{number}.com" for number in range(3)}),
        ("view=lost", {f"only-old{number}.com" for number in range(3)}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_lists(live, query, expected):
    assert expected
    assert set(every_row(live, f"host={HUB}&{query}")) == expected
    assert live.inner_text("#results > h2").startswith(f"{len(expected):,} ")


def test_rows_are_best_first_with_their_degrees(live):
    ask(live, f"host={HUB}&skip-top=20&max-rank=900")
    hosts, ranks = shown_hosts(live), column(live, "Rank")
    assert len(hosts) == 50
    assert ranks == sorted(ranks)
    assert 20 < ranks[0] < ranks[-1] <= 900
    assert column(live, "Sites linking in") == [GRAPH.in_degree(host) for host in hosts]
    assert column(live, "Sites linked to") == [GRAPH.out_degree(host) for host in hosts]
    rels = live.eval_on_selector_all("a[href^=http]", "links => links.map(link => link.rel)")
    assert Counter(rels) == {"nofollow noopener noreferrer": 51}


def test_top_follows_pagerank(live):
    ask(live, "view=top")
    scores = networkx.pagerank(GRAPH, tol=1e-10)
    assert shown_hosts(live)[:10] == sorted(scores, key=scores.get, reverse=True)[:10]


def test_path_from_its_form(live):
    ask(live, "host=lonely.org&view=path")
    live.fill("[name=to]", f"https://{RIVAL}/page")
    live.press("[name=to]", "Enter")
    assert answer(live) == "ready"
    path = shown_hosts(live)
    assert (path[0], path[-1], len(path)) == (
        "lonely.org",
        RIVAL,
        len(networkx.shortest_path(GRAPH, "lonely.org", RIVAL)),
    )
    assert set(pairwise(path)) <= LINKS
    assert ask(live, f"host=dead-end.org&view=path&to={HUB}") == "ready"
    assert "No chain of links" in shown_text(live)


def test_filter_form(live):
    ask(live, f"host={HUB}&view=out&offset=50")
    live.click("#results summary")
    live.fill("[name=only]", ".de")
    live.select_option("[name=order]", "name")
    live.click("text=Apply")
    assert answer(live) == "ready"
    assert shown_hosts(live) == sorted(host for host in GRAPH[HUB] if host.endswith(".de"))
    assert live.url.endswith(f"index.html?host={HUB}&view=out&only=.de&order=name")


def chart(page, heading):
    cells = page.locator(".card", has_text=heading).locator(".bars span").all_text_contents()
    return {name: int(count.replace(",", "")) for name, count in zip(cells[::2], cells[1::2], strict=True)}


def test_charts(live):
    ask(live, f"host={RIVAL}&limit=1000")
    ranks = column(live, "Rank")
    ask(live, f"host={RIVAL}&view=charts")
    assert chart(live, "by suffix") == Counter("." + host.partition(".")[2] for host in linkers(RIVAL))
    bands = chart(live, "by their rank")
    assert (bands["1 to 100"], sum(bands.values())) == (sum(rank <= 100 for rank in ranks), len(ranks))
    ask(live, f"host={HUB}&view=gap&level=host&with={RIVAL},{OTHER}")
    assert chart(live, "in common") == {rival: len(linkers(HUB) & linkers(rival)) for rival in (RIVAL, OTHER)}


@pytest.mark.parametrize(
    ("typed", "name", "twin"), [(HUB, HUB, f"www.{HUB}"), (f"https://WWW.{HUB}/a?b", f"www.{HUB}", HUB)]
)
def test_a_typed_domain_opens_the_domain_with_its_host_a_tap_away(live, typed, name, twin):
    assert search(live, typed) == "ready"
    assert live.inner_text("#results > h2") == f"{len(linkers(*FAMILY))} domains link to {HUB}"
    live.click("text=Only this host")
    answer(live)
    assert live.inner_text("#results > h2") == f"{len(linkers(name))} hosts link to {name}"
    assert f"{twin} · {len(linkers(twin))} hosts link in" in shown_text(live)


def test_other_things_that_people_type(live):
    assert search(live, "BÜCHER.de") == "ready"
    assert live.inner_text(".title").split()[:2] == ["bücher.de", BOOKS]
    assert search(live, "hub") == "ready"
    assert set(shown_hosts(live)) == FAMILY
    assert search(live, f"{RIVAL}, absent.example {OTHER}") == "ready"
    assert shown_hosts(live) == [RIVAL, "absent.example", OTHER]
    assert search(live, "rivall.org") == "missing"
    live.click(f".notice >> text={RIVAL}")
    assert (answer(live), live.inner_text("h1")) == ("ready", RIVAL)


def test_absent_and_empty_differ(live):
    assert (ask(live, "host=lonely.org"), shown_hosts(live)) == ("ready", [])
    assert "No host links to lonely.org" in live.inner_text(".notice.empty")
    assert ask(live, f"host=absent.{HUB}") == "missing"
    assert f"Whole domain {HUB}" in live.inner_text(".notice.missing")
    assert (ask(live, f"host={HUB}&view=gap&with={RIVAL},absent.example"), shown_hosts(live)) == ("missing", [])
    assert "absent.example is not in" in live.inner_text(".notice.missing")
    assert live.input_value("[name=with]") == f"{RIVAL},absent.example"


def download(page, style):
    with page.expect_download() as saved:
        page.click(f"[data-export={style}]")
    return saved.value.path().read_text()


def test_downloads_hold_the_whole_list(live):
    ask(live, f"host={HUB}&offset=50")
    for style, delimiter in (("csv", ","), ("tsv", "\t")):
        hosts = {row["host"] for row in csv.DictReader(download(live, style).splitlines(), delimiter=delimiter)}
        assert hosts == linkers(HUB) - {"-dash.com"} | {"'-dash.com"}
    ask(live, f"host={HUB}&view=lost")
    assert [row["change"] for row in json.loads(download(live, "json"))["results"]] == ["lost"] * 3


def test_thousands_of_pasted_hosts_survive_a_reload(fresh, host):
    hosts = sorted(GRAPH)
    fresh.goto(f"{host.url}index.html?view=lookup&level=host")
    answer(fresh)
    fresh.locator("textarea").evaluate("(box, text) => box.value = text", "\n".join(hosts))
    fresh.click("text=Look them up")
    answer(fresh)
    fresh.reload()
    assert (answer(fresh), shown_hosts(fresh)) == ("ready", hosts[:50])
    rows = json.loads(download(fresh, "json"))["results"]
    assert {row["host"]: row["in_degree"] for row in rows} == dict(GRAPH.in_degree)


@pytest.mark.parametrize(
    "junk",
    [
        {"host": "<img src=x onerror=alert(1)>"},
        {"host": "a" * 5000},
        {"q": "\0 \ud7ff junk, pasted; here"},
        {"q": "x" * 1_100_000},
        {"view": "<b>"},
        {"host": HUB, "offset": "-1"},
        {"host": HUB, "offset": "9" * 5000},
        {"host": HUB, "limit": "0"},
        {"host": HUB, "max-rank": "²"},
        {"host": HUB, "level": "planet"},
        {"host": HUB, "order": "{0}"},
        {"host": HUB, "view": "new", "release": "old"},
        {"host": HUB, "only": "<>"},
        {"host": HUB, "level": "domain", "subdomains": "1"},
        {"host": "ac.uk", "level": "domain"},
        {"host": HUB, "view": "gap", "with": "a.com " * 500},
        {"host": HUB, "view": "path", "to": "a.com b.com"},
        {"view": "top", "hops": "2"},
    ],
    ids=lambda junk: urlencode(junk)[:40],
)
def test_junk_gives_a_message_and_the_page_goes_on(live, junk):
    assert ask(live, urlencode(junk)) == "error"
    assert "That cannot be asked" in shown_text(live)
    assert live.locator("#results :is(img, b)").count() == 0
    assert search(live, RIVAL) == "ready"


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "famous", "count"), [("indie-map", "twitter.com", 1539), ("ukwa-1996", "www.demon.co.uk", 599)]
)
def test_real_graphs(fresh, real_data, tmp_path, name, famous, count):
    source = real_data / f"{name}.tsv.gz"
    lists = {"in": defaultdict(set), "out": defaultdict(set)}
    for line in gzip.decompress(source.read_bytes()).decode().splitlines():
        one, other = line.split("\t")
        lists["out"][one].add(other)
        lists["in"][other].add(one)
    with serve(build(source, tmp_path / "site")) as host:
        fresh.goto(f"{host.url}index.html?host={famous}")
        assert answer(fresh) == "ready"
        assert f"{count:,} hosts link to {famous}" in shown_text(fresh)
        assert column(fresh, "Rank") == sorted(column(fresh, "Rank"))
        assert set(every_row(fresh, f"host={famous}")) == lists["in"][famous]
        chance = random.Random(2)
        for sample in chance.sample(sorted(lists["in"]), 10) + chance.sample(sorted(lists["out"]), 10):
            inbound, outbound = lists["in"][sample], lists["out"][sample]
            for view, expected in (("in", inbound), ("out", outbound), ("mutual", inbound & outbound)):
                assert set(every_row(fresh, f"host={sample}&view={view}")) == expected
        if name == "indie-map":
            ask(fresh, "host=theguardian.com")
            assert "8 hosts link to" in shown_text(fresh)
            fresh.click("text=With subdomains")
            answer(fresh)
            assert "332 hosts link to" in shown_text(fresh)
