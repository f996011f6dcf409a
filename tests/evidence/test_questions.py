"""The questions about evidence, with every filter and scope, on whole and cut sites, against a plain dict."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wholinks
from support.plain import Plain, domain
from support.plain_backlinks import Backlink, PlainBacklinks, distinct, random_rows, rows_of, tallies, write_rows
from wholinks.engine.inquiry import Inquiry
from wholinks_build import build_site

ROWS = random_rows(1, 90, 500)
# A hub with tails, whose tallies are stored.
ROWS += [
    (
        Backlink(
            f"www.h{n}.org", "hub.com", f"https://www.h{n}.org/{k}", f"https://hub.com/{n % 7}", f"a{k}", "link", ""
        ),
        "2020",
        "2021-03",
    )
    for n in range(300)
    for k in range(1 + n % 3)
]
BACKLINKS = distinct(ROWS)
PLAINS = {level: PlainBacklinks(BACKLINKS, level) for level in ("host", "domain")}
GRAPHS = {"host": Plain({backlink[:2] for backlink in BACKLINKS})}
GRAPHS["domain"] = GRAPHS["host"].folded()
FILTERS = {
    "only": st.sampled_from([["com"], ["uk", "org"]]),
    "exclude": st.just(["github.io"]),
    "max_rank": st.integers(11, 130),
    "skip_top": st.integers(1, 10),
    "max_out": st.integers(1, 9),
}
WANTED = {"follow": st.just(True), "kind": st.sampled_from(["link", "resource", "redirect"])}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    source = write_rows(folder / "backlinks.csv", ROWS)
    (folder / "around.txt").write_text("\n".join(GRAPHS["domain"].by_degree[1:9:2]))
    cuts = {None: {}, "top": {"top": 40}, "around": {"around": folder / "around.txt"}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wholinks_build.shards.blocks._BLOCK_HOSTS_IF_SMALL", 16)
        patch.setattr("wholinks_build.shards.evidence._ROWS_A_CHUNK", 20)
        patch.setattr("wholinks_build.shards.tables._CHUNKS_A_PAGE", 3)
        patch.setattr("wholinks_build.evidence.tallies._TALLIED_BY_THE_READER", 20)
        for cut, options in cuts.items():
            build_site(source, folder / str(cut), evidence=True, rank_by="indegree", **options)
    return {cut: wholinks.open(folder / str(cut)) for cut in cuts}


def check_list(answer, rows, case):
    plain, graph, host, joined, filters, wanted, options = case
    direction = answer.question.kind.name
    everything, chosen = plain.of(host, direction, joined), plain.of(host, direction, joined, **wanted)
    hosts = graph.filtered(graph.ranked(chosen), **filters, order=options.get("order"))
    if options.get("order") == "count":
        hosts.sort(key=lambda other: -len(everything[other]))
    for other, *_, count, first, last, follow in rows:
        assert (count, first, last, follow) == plain.summary(everything[other]) or (count is None and not answer.exact)
    return [row[0] for row in rows], hosts


def check_backlinks(answer, rows, case):
    plain, graph, host, joined, filters, wanted, options = case
    everything, chosen = plain.of(host, "in", joined), plain.of(host, "in", joined, **wanted)
    hosts = graph.filtered(graph.ranked(chosen), **filters, order=options.get("order"))
    if options.get("order") == "count":
        hosts.sort(key=lambda other: -len(everything[other]))
    expected = [
        row
        for other in hosts
        for row in plain.rows({other: chosen[other]})
        if options.get("from", other) == other and options.get("to", row[2]) == row[2]
    ]
    assert len(set(rows)) == len(rows)
    assert set(rows) <= set(expected)
    return [row[0] for row in rows], [row[0] for row in expected]


def check_tallies(answer, rows, case):
    plain, graph, host, joined, filters, wanted, _ = case
    chosen = plain.of(host, "in", joined, **wanted)
    field = "anchor" if answer.question.kind.name == "anchors" else "target_url"
    expected = tallies({other: chosen[other] for other in graph.filtered(chosen, **filters)}, field)
    for text, hosts, count in rows:
        assert (hosts, count) == expected[text] or not answer.exact
        assert (hosts <= expected[text][0], count <= expected[text][1]) == (True, True)
    return [row[1:] for row in rows] if answer.exact else [], sorted(expected.values(), reverse=True)


CHECKS = {"in": check_list, "out": check_list, "backlinks": check_backlinks}


@pytest.mark.parametrize("name", ["in", "out", "backlinks", "anchors", "targets"])
def test_an_answer_is_exact_or_says_that_it_is_partial(sites, name):
    outcomes = Counter()

    @settings(max_examples=250)
    @given(st.randoms(use_true_random=True), st.fixed_dictionaries(FILTERS), st.fixed_dictionaries(WANTED))
    def check(chance, filters, wanted):
        cut, most = chance.choice([None, None, "top", "around"]), chance.choice([None, None, None, 5, 40])
        level, joined = chance.choice([("host", False), ("host", True), ("domain", False)])
        plain, graph = PLAINS[level], GRAPHS[level]
        host = chance.choice(graph.by_degree[: chance.choice([3, 40])])
        host = domain(host) if joined else host
        options = {"offset": chance.choice([0, 0, 7, 300]), "limit": chance.choice([None, 3, 50])}
        if name in CHECKS:
            options["order"] = chance.choice(["rank", "rank", "name", "count"])
        if name == "backlinks" and (known := sorted(plain.rows(plain.of(host, "in", joined)))):
            options |= {"from": chance.choice(known)[0], "to": chance.choice(known)[2]}
        filters, wanted = (
            {key: value for key, value in each.items() if chance.random() < 0.2} for each in (filters, wanted)
        )
        options = {key: value for key, value in options.items() if key not in ("from", "to") or chance.random() < 0.3}
        site = sites[cut]
        with pytest.MonkeyPatch.context() as patch:
            if most:
                patch.setattr(Inquiry, "cap", lambda self, usual: most)
                patch.setattr(Inquiry, "page_cap_on_evidence", lambda self, usual: most)
            try:
                question = site.question(name, [host], level=level, subdomains=joined, **filters, **wanted, **options)
                answer = site.answer(question)
            except wholinks.UnknownHostError:
                assert cut
                return
        case = plain, graph, host, joined, filters, wanted, options
        found, expected = CHECKS.get(name, check_tallies)(answer, rows_of(answer), case)
        outcomes[answer.exact, bool(answer.rows)] += 1
        if answer.exact:
            assert found == expected[options["offset"] :][: options["limit"]]
            assert answer.total in (len(expected), None)
            assert answer.more or options["offset"] + len(found) >= len(expected)
        else:
            assert cut or most
            assert (set(found) <= set(expected), answer.total, answer.at_least <= len(expected)) == (True, None, True)
            assert not re.search(r"(?i)\b(no|none)\b", answer.headline)

    check()
    assert (outcomes[True, True] > 30, outcomes[False, True] > 5) == (True, True)


def test_pages_of_backlinks_make_up_the_whole_list(sites):
    site, whole = sites[None], rows_of(sites[None].backlinks("hub.com"))
    pages = [site.backlinks("hub.com", offset=offset, limit=70) for offset in range(0, len(whole), 70)]
    assert [row for page in pages for row in rows_of(page)] == whole
    assert {page.total for page in pages} == {600}


@pytest.mark.parametrize(
    ("url", "count"),
    [
        ("https://hub.com/3", 85),
        ("HTTPS://user:secret@Hub.com:443/3#top", 85),
        ("www.hub.com/3/", 85),
        ("/3", 85),
        ("http://hub.com/3", 0),
        ("other.com/3", 0),
    ],
)
def test_the_page_that_is_linked_to_as_people_write_it(sites, url, count):
    assert sum(backlink.target_url == "https://hub.com/3" for backlink in BACKLINKS) == 85
    assert sites[None].backlinks("hub.com", to=url).total == count


@pytest.mark.parametrize("cut", [None, "top", "around"])
@pytest.mark.parametrize("scope", ["host", "domain", "subdomains"])
def test_a_map_counts_the_backlinks_of_its_links(sites, cut, scope):
    host, level = GRAPHS["domain"].by_degree[3], "domain" if scope == "domain" else "host"
    if scope == "host":
        host = GRAPHS["host"].ranked(GRAPHS["host"].members(host, True))[0]
    members = GRAPHS[level].members(host, scope == "subdomains")

    def node(name):
        name = domain(name) if level == "domain" else name
        return host if name in members else name

    expected = Counter((node(backlink[0]), node(backlink[1])) for backlink in BACKLINKS)
    answer = sites[cut].map(host, level=level, subdomains=scope == "subdomains")
    known = {link: count for link, count in zip(answer.links, answer.counts, strict=True) if count}
    assert known == {link: expected[link] for link in (answer.links if answer.exact else known)}
    assert (bool(known), answer.exact or cut == "top") == (True, True)
