"""Each question, filter and page boundary, against plain sets and NetworkX."""

import random
from contextlib import contextmanager
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import wholinks
from support.graphs import hosts_of, random_links, read_links, site_of
from support.plain import Plain, domain
from wholinks.engine import inquiry, overlap
from wholinks_build import build_site

KINDS = ("in", "out", "mutual", "shared", "gap", "similar", "top")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    links = random_links(1, hosts=400, links=2500)
    plain = Plain(links)
    return wholinks.open(site_of(links, tmp_path_factory.mktemp("small"), rank_by="indegree")), plain, plain.folded()


@pytest.fixture(scope="module")
def hubs(tmp_path_factory):
    """Lists on both sides of the end of a head, and of one, two and several tail chunks."""
    links, chance = random_links(2, hosts=12_000, links=30_000), random.Random(2)
    everyone = sorted(hosts_of(links))
    names = []
    for number, size in enumerate([255, 256, 257, 2303, 2304, 2305, 4352, 7000, 9000, 9500]):
        names.append(hub := f"{'www.' * (number % 2)}hub{number // 2}.example")
        links |= {(host, hub) for host in chance.sample(everyone, size)} | {
            (hub, host) for host in chance.sample(everyone, size)
        }
    links |= set(pairwise(names))
    return (
        wholinks.open(site_of(links, tmp_path_factory.mktemp("hubs"), rank_by="indegree", level="host")),
        Plain(links),
        names,
    )


@contextmanager
def as_if_large(window=2048):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inquiry, "EXACT_HOSTS", 0)
        for name in ("READ_AT_ONCE", "_FIRST_STEP", "_LATER_STEP"):
            patch.setattr(overlap, name, window)
        yield


filters = st.fixed_dictionaries(
    {},
    optional={
        "only": st.lists(st.sampled_from(["com", "uk", "co.uk", "github.io", "s1.com"]), max_size=2).map(tuple),
        "exclude": st.just(("org", "s2.com")),
        "max_rank": st.integers(61, 300) | st.integers(300, 13_000),
        "skip_top": st.integers(0, 60),
        "max_out": st.integers(0, 12),
        "order": st.just("name"),
    },
)
pages = st.fixed_dictionaries(
    {
        "offset": st.sampled_from([0, 0, 1, 50, 255, 256, 2300, 4352, 99_999]),
        "limit": st.sampled_from([None, 0, 1, 50, 3000]),
    }
)


def draw_question(data, hosts, kinds=KINDS):
    kind = data.draw(st.sampled_from(kinds))
    count = {"top": 0, "shared": data.draw(st.integers(2, 4)), "gap": data.draw(st.integers(2, 4))}.get(kind, 1)
    asked = data.draw(st.lists(st.sampled_from(hosts), min_size=count, max_size=count, unique=True))
    shape = {"at_least": data.draw(st.integers(1, count))} if kind == "shared" else {}
    return kind, asked, shape


def check(graph, plain, kind, hosts, shape, chosen, page, level):
    expected = plain.filtered(plain.answer(kind, hosts, **shape), **chosen)
    answer = graph.answer(graph.question(kind, hosts, level=level, **shape, **chosen, **page))
    wanted = expected[page["offset"] :][: page["limit"]]
    assert [row.host for row in answer] == wanted
    assert [(row.rank, row.in_degree, row.out_degree) for row in answer] == [
        (plain.rank[host], len(plain.sides["in"][host]), len(plain.sides["out"][host])) for host in wanted
    ]
    assert answer.level == level
    assert answer.total in (len(expected), None)
    is_last = page["offset"] + len(wanted) >= len(expected)
    assert answer.more != is_last or (answer.more and answer.total is None)
    if shape.get("hops") == 2:
        near = plain.side(hosts[0], kind, shape.get("subdomains"))
        assert [row.hops for row in answer] == [1 if host in near else 2 for host in wanted]
    if kind == "similar":
        by, found = plain.likeness(hosts[0], shape.get("subdomains"))
        assert (answer.by, [(row.score, row.shared) for row in answer]) == (by, [found[host] for host in wanted])
    if kind in ("shared", "gap"):
        sides = {host: plain.side(host, "in", shape.get("subdomains")) for host in hosts[kind == "gap" :]}
        assert [row.links_to for row in answer] == [
            tuple(name for name in sides if host in sides[name]) for host in wanted
        ]
    return answer, expected


@settings(max_examples=500)
@given(st.data(), filters, pages, st.sampled_from(["host", "subdomains", "domain"]), st.booleans())
def test_a_small_graph_answers_exactly(small, data, chosen, page, way, two_hops):
    graph, hosts, domains = small
    plain = domains if way == "domain" else hosts
    names = domains.by_degree[:40] if way != "host" else hosts.by_degree[:30] + hosts.by_degree[-10:]
    kind, asked, shape = draw_question(data, names)
    shape |= {"hops": 2} if two_hops and kind in ("in", "out") else {}
    shape |= {"subdomains": True} if way == "subdomains" and kind != "top" else {}
    page = page | {"offset": page["offset"] % 70}
    answer, expected = check(graph, plain, kind, asked, shape, chosen, page, "domain" if way == "domain" else "host")
    assert (answer.total, answer.capped) == (len(expected), False)


@settings(max_examples=250)
@given(st.data(), filters, pages, st.booleans())
def test_long_lists_are_right_through_every_window(hubs, data, chosen, page, joined):
    graph, plain, names = hubs
    kind, asked, shape = draw_question(data, names[::2] if joined else names + plain.by_degree[10:14], KINDS[:5])
    assume(chosen.get("order") != "name" or page["limit"] is None)
    assume(page["limit"] is None or not chosen.keys() & {"only", "exclude", "max_out"})
    with as_if_large():
        answer, _ = check(graph, plain, kind, asked, shape | {"subdomains": joined}, chosen, page, "host")
    assert not answer.capped


def check_path(graph, plain, source, target, **options):
    answer = graph.path(source, target, **options)
    chain, distance = [row.host for row in answer], plain.distance(source, target)
    assert answer.outcome == ("none" if distance is None else "found")
    if distance is not None:
        assert (chain[0], chain[-1], len(chain)) == (source, target, distance + 1)
        assert set(pairwise(chain)) <= plain.links
    assert graph.links_to(source, target, **options) == ((source, target) in plain.links)


@pytest.mark.parametrize("seed", range(3))
def test_paths_are_as_short_as_networkx_finds(tmp_path, seed):
    links = random_links(seed, hosts=300, links=420)
    graph, plain, chance = wholinks.open(site_of(links, tmp_path)), Plain(links), random.Random(seed)
    pairs = [chance.choices(plain.by_degree, k=2) for _ in range(250)]
    assert {None, 3, 4, 5} <= {plain.distance(*pair) for pair in pairs}
    for pair in pairs:
        check_path(graph, plain, *pair)


def test_a_path_between_sites_runs_from_one_of_their_hosts_to_another(small):
    graph, plain, domains = small
    for source, target in pairwise(domains.by_degree[:60]):
        chain = [row.host for row in graph.path(source, target, subdomains=True)]
        distances = [plain.distance(a, b) for a in plain.members(source, True) for b in plain.members(target, True)]
        assert len(chain) == min((distance + 1 for distance in distances if distance is not None), default=0)
        assert set(pairwise(chain)) <= plain.links


def test_giving_up_is_not_no_path(tmp_path):
    graph = wholinks.open(site_of({(f"h{n}.example", f"h{n + 1}.example") for n in range(100)}, tmp_path))
    with as_if_large():
        gave_up, none, found = (
            graph.path("h0.example", "h100.example"),
            graph.path("h100.example", "h0.example"),
            graph.path("h0.example", "h100.example", effort=10),
        )
    assert (gave_up.outcome, none.outcome, found.outcome, len(found)) == ("gave up", "none", "found", 101)
    assert "--effort 10" in gave_up.notes[0]


@pytest.mark.parametrize(
    ("kind", "options"), [("in", {"hops": 2}), ("similar", {}), ("in", {"max_out": 0}), ("in", {"order": "name"})]
)
def test_a_capped_answer_says_so_and_effort_lifts_the_cap(hubs, kind, options):
    graph, _, names = hubs
    exact = graph.answer(graph.question(kind, names[-1:], level="host", limit=50, **options))
    with as_if_large():
        capped, lifted = (
            graph.answer(graph.question(kind, names[-1:], level="host", limit=50, effort=n, **options))
            for n in (1, 1000)
        )
    assert capped.capped
    assert "--effort 10" in " ".join(capped.notes)
    assert (lifted.capped, lifted.results) == (False, exact.results)


def test_comparisons_join_subdomains_where_there_is_no_domain_level(hubs):
    graph, plain, _ = hubs
    answer = graph.gap("www.hub0.example", "hub1.example")
    assert [row.host for row in answer] == plain.answer("gap", ["hub0.example", "hub1.example"], subdomains=True)
    assert (answer.level, answer.joined) == ("host", 2)


def test_lookup_keeps_its_order_and_marks_the_unknown(small):
    graph, plain, domains = small
    asked = [*sorted(plain.hosts), "nobody.example"]
    assert [(row.host, row.rank) for row in graph.lookup(asked)] == [(host, plain.rank.get(host)) for host in asked]
    assert [row.rank for row in graph.lookup(asked, level="domain")] == [
        domains.rank.get(domain(host)) for host in asked
    ]


def test_every_unknown_host_is_named(small):
    graph, _, domains = small
    with pytest.raises(KeyError, match=r"one\.example, two\.example are not in"):
        graph.gap("one.example", domains.by_degree[0], "two.example")


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "host", "linkers"), [("indie-map", "twitter.com", 1539), ("ukwa-1996", "www.demon.co.uk", 599)]
)
def test_real_graphs(real_data, tmp_path, name, host, linkers):
    build_site(real_data / f"{name}.tsv.gz", tmp_path / "site", rank_by="indegree")
    graph, plain, chance = (
        wholinks.open(tmp_path / "site"),
        Plain(read_links(real_data / f"{name}.tsv.gz")),
        random.Random(5),
    )
    assert graph.inbound(host).total == linkers
    domains = plain.folded()
    for level, sets in (("host", plain), ("domain", domains)):
        named = [host for host in sets.by_degree if level == "host" or domain("x." + host) == host]
        sample = named[:20] + chance.sample(named[20:3000], 50) + chance.sample(named[3000:], 30)
        for number, host in enumerate(sample):
            others = chance.sample([other for other in sample[:40] if other != host], 3)
            chosen = chance.choice(
                [{}, {}, {"only": ("org", "uk")}, {"max_out": 100, "skip_top": 10}, {"order": "name"}]
            )
            questions = [("in", [host], {}), ("out", [host], {}), ("mutual", [host], {}), ("gap", [host, *others], {})]
            questions += [("shared", [host, *others], {"at_least": 2}), ("in", [host], {"hops": 2})]
            for kind, hosts, shape in questions:
                check(graph, sets, kind, hosts, shape, chosen, {"offset": 0, "limit": 50}, level)
            if number % 5 == 0:
                check(graph, sets, "similar", [host], {}, {}, {"offset": 0, "limit": 50}, level)
            check_path(graph, sets, others[0], host, level=level)
    if name == "indie-map":
        assert (graph.inbound("theguardian.com").total, graph.inbound("theguardian.com", subdomains=True).total) == (
            8,
            332,
        )
        linking = {domain(host) for host in plain.sides["in"]["www.nytimes.com"]}
        prospects = {row.host for row in graph.gap("nytimes.com", "theguardian.com")}
        assert prospects
        assert not prospects & linking
