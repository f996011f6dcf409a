"""Answers past the size at which work is capped, with the caps that users get."""

import heapq
import random
from collections import Counter
from itertools import chain

import pytest

import wholinks
from support.graphs import read_links, site_of
from support.maps import check_map, share_of_louvain
from support.plain import Plain
from wholinks.engine import inquiry, subjects


@pytest.fixture(autouse=True)
def _as_if_large(monkeypatch):
    monkeypatch.setattr(inquiry, "EXACT_HOSTS", 0)


def open_site(folder, *releases):
    for number, links in enumerate(releases):
        site = site_of(links, folder, f"crawl-{number}", level="host", rank_by="indegree")
    return wholinks.open(site)


def test_a_path_from_a_site_that_links_mostly_to_itself(tmp_path):
    links = {("uni.edu", f"d{n}.uni.edu") for n in range(3000)} | {("fan.org", f"d{n}.uni.edu") for n in range(3000)}
    graph = open_site(tmp_path, links | {("uni.edu", "x1.org"), ("x1.org", "x2.org"), ("x2.org", "goal.org")})
    answer = graph.path("uni.edu", "goal.org", subdomains=True)
    assert ([row.host for row in answer], answer.exact) == (["uni.edu", "x1.org", "x2.org", "goal.org"], True)
    two = graph.outbound("uni.edu", hops=2, subdomains=True)
    assert ({(row.host, row.hops) for row in two}, two.total) == ({("x1.org", 1), ("x2.org", 2)}, 2)


def test_a_path_reads_a_long_list_in_the_round_of_its_head(tmp_path):
    links = {("x5m.com", f"h{n}.com") for n in range(3000)} | {("start.org", "x5m.com"), ("h999.com", "goal.org")}
    links |= {(f"fan{n}.net", "goal.org") for n in range(5)} | {("x.com", f"x{n}.com") for n in range(9000)}
    graph = open_site(tmp_path, links)
    graph.top(limit=1)
    before = graph.traffic.rounds
    assert [row.host for row in graph.path("start.org", "goal.org")] == [
        "start.org",
        "x5m.com",
        "h999.com",
        "goal.org",
    ]
    assert graph.traffic.rounds - before <= 4


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    """40,000 subdomains, and then 3,000 more. 900 hosts link to it, two thirds of them to `www`."""
    old = {(f"b{n}.blogs.com", "blogs.com") for n in range(40_000)}
    old |= {(f"fan{n}.org", "www.blogs.com" if n % 3 else f"b{n * 44}.blogs.com") for n in range(900)}
    old |= {("list.org", f"fan{n}.org") for n in range(900)}
    return open_site(
        tmp_path_factory.mktemp("platform"), old, old | {(f"a{n}.blogs.com", "blogs.com") for n in range(3000)}
    )


def test_a_domain_with_very_many_subdomains(platform):
    assert platform.inbound("blogs.com", subdomains=True, limit=50).total == 900
    assert platform.diff("crawl-0", "blogs.com", subdomains=True, limit=50).total == 0


def test_past_the_cap_on_subdomains_the_best_are_joined_and_nothing_is_lost(platform, monkeypatch):
    monkeypatch.setattr(subjects, "_JOINED_BLOCKS", 2)
    answer = platform.inbound("blogs.com", subdomains=True, limit=1000)
    assert {row.host for row in answer} == {f"fan{n}.org" for n in range(900)}
    assert (answer.total, answer.headline) == (None, "At least 900 hosts link to blogs.com with its subdomains")
    changes = platform.diff("crawl-0", "blogs.com", subdomains=True, limit=50)
    assert (len(changes), changes.exact) == (0, False)
    with pytest.raises(wholinks.InputError, match="--effort 10"):
        platform.gap("blogs.com", "fan1.org", limit=50)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """60,000 linkers, 300 of them under uk and ranked last. It then gains 400 and loses 600."""
    linkers = [f"h{n}.com" for n in range(59_700)] + [f"h{n}.co.uk" for n in range(300)]
    others = {(f"other{n}.uk", "h1.com") for n in range(2000)}
    now = linkers[600:] + [f"new{n}.com" for n in range(400)]
    return open_site(
        tmp_path_factory.mktemp("hub"), *({(host, "hub.org") for host in each} | others for each in (linkers, now))
    )


def test_the_changes_of_a_hub_are_whole_or_partial(hub):
    page, whole = hub.diff("crawl-0", "hub.org", limit=50), hub.diff("crawl-0", "hub.org")
    assert (whole.total, page.total, page.exact) == (1000, None, False)
    assert set(page) <= set(whole)
    assert page.headline.startswith("At least")


@pytest.mark.parametrize("offset", [0, 280])
def test_the_linkers_under_a_suffix_are_exact_and_cheap(hub, offset):
    before = hub.traffic.bytes
    answer = hub.inbound("hub.org", only="uk", limit=50, offset=offset)
    assert [row.host for row in answer] == sorted(f"h{n}.co.uk" for n in range(300))[offset:][:50]
    assert (answer.exact, answer.total) == (True, 300)
    assert hub.traffic.bytes - before < 128_000


def test_a_scan_that_finds_too_few_goes_on_from_the_suffix(tmp_path):
    """By the suffix's share of the graph, the best rows should fill the page. Only three of them do."""
    links = {(f"h{n}.com", "hub.org") for n in range(9000)} | {(f"h{n}.uk", "h0.com") for n in range(30_000)}
    links |= {(f"h{n}.uk", "hub.org") for n in range(10)} | {("hub.org", f"h{n}.uk") for n in range(3)}
    answer = open_site(tmp_path, links).inbound("hub.org", only="uk", limit=8)
    assert ([row.host for row in answer], answer.exact) == ([f"h{n}.uk" for n in range(8)], True)


@pytest.fixture(scope="module")
def indie(real_data, tmp_path_factory):
    links = read_links(real_data / "indie-map.tsv.gz")
    return open_site(tmp_path_factory.mktemp("indie"), links), Plain(links)


@pytest.mark.real_data
def test_paths_of_a_real_graph(indie):
    (graph, plain), chance = indie, random.Random(1)
    assert len(graph.path("hongpong.com", "www.biermania.com")) == 5 + 1
    linking = sorted(host for host, targets in plain.sides["out"].items() if targets)
    for source, target in zip(chance.sample(linking, 40), chance.sample(plain.by_degree, 40), strict=True):
        answer, distance = graph.path(source, target), plain.distance(source, target)
        assert len(answer) == (0 if distance is None else distance + 1)


def best_ten(plain, host):
    linkers = plain.sides["in"]
    shared = Counter(chain.from_iterable(plain.sides["out"][linker] for linker in linkers[host]))
    del shared[host]
    scores = {other: count * count / len(linkers[other]) for other, count in shared.items() if count > 1}
    return set(heapq.nsmallest(10, scores, key=lambda other: (-scores[other], plain.rank[other])))


@pytest.mark.real_data
def test_similar_counts_exactly_and_finds_nine_of_the_best_ten(indie):
    (graph, plain), found = indie, []
    hosts = plain.by_degree[:10] + plain.by_degree[10:400:20] + plain.by_degree[400:8000:400]
    for host in hosts:
        rows = graph.similar(host, level="host", limit=10).results
        assert [row.shared for row in rows] == [
            len(plain.sides["in"][host] & plain.sides["in"][row.host]) for row in rows
        ]
        found.append(len({row.host for row in rows} & best_ten(plain, host)))
    assert min(sum(found[:10]) / 10, sum(found) / len(found)) >= 9


@pytest.mark.real_data
def test_maps_of_a_real_graph(indie):
    """The benchmark checks a hundred hosts of each real graph."""
    graph, plain = indie
    for host in ("twitter.com", "tantek.com", "boghop.com"):
        assert share_of_louvain(check_map(graph, plain, host)) >= 0.95
