"""Sites rather than hosts: subdomains, domains, twins and suggestions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholinks
from support.graphs import site_of
from support.plain import domain
from wholinks.names import host_of, reverse
from wholinks.suffixes import domain_of
from wholinks_build import build_site
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.folding import domains_of, suffix_ranges
from wholinks_build.derive.suffix_list import suffix_rules

RULES = frozenset(suffix_rules())


def firsts(answer):
    return {row.host.removesuffix(".example") for row in answer}


def folded(hosts):
    names = NameTable.of(keys := sorted(map(reverse, set(hosts))))
    domains = domains_of(names, suffix_ranges(names, suffix_rules()))
    return {reverse(key): reverse(domains[number]) for number, key in enumerate(keys)}


def test_subdomains_are_two_pieces_of_the_name_order(inputs, tmp_path):
    build_site(inputs / "traps/subdomains.tsv", tmp_path / "site")
    graph = wholinks.open(tmp_path / "site")
    assert firsts(graph.inbound("alder.example", subdomains=True)) == {"one", "two", "three"}
    assert firsts(graph.inbound("birch.example", subdomains=True)) == {"six"}


def test_domains_follow_the_public_suffix_list(inputs, tmp_path):
    build_site(inputs / "traps/suffixes.tsv", tmp_path / "site")
    graph = wholinks.open(tmp_path / "site")
    assert firsts(graph.inbound("hordaland.no", level="domain")) == {"one", "four"}
    answer = graph.inbound("www.alder.github.io", level="domain")
    assert (answer.host, [row.host for row in answer]) == ("alder.github.io", ["five.example"])
    for suffix in ("github.io", "co.uk", "com"):
        with pytest.raises(wholinks.InputError, match=r"public suffix.*--level host"):
            graph.inbound(suffix, level="domain")


@pytest.mark.real_data
def test_the_suffix_lists_own_cases(real_data):
    lines = (real_data / "public-suffix-tests.txt").read_text().splitlines()
    cases = [line.split() for line in lines if line and not line.startswith(("//", "null"))]
    assert len(cases) > 70
    for text, expected in cases:
        host = host_of(text)
        assert (host and domain_of(host, RULES)) == (None if expected == "null" else host_of(expected)), text
        assert host is None or folded([host]) == {host: host if expected == "null" else host_of(expected)}


labels = st.lists(st.sampled_from(["www", "a", "a-b", "city", "os", "s3", "1", "compute"]), max_size=3)
ends = st.sampled_from(["ck", "kobe.jp", "hordaland.no", "amazonaws.com", "github.io", "co.uk", "example", "2.3.4"])


@given(st.lists(st.builds(lambda labels, end: ".".join([*labels, end]), labels, ends), min_size=1, max_size=40))
def test_the_builder_and_the_reader_fold_as_the_library_does(hosts):
    # The library takes the parent of a wildcard rule for a suffix too; the list's own algorithm does not.
    hosts = [host for host in hosts if f"{reverse(host)}.*" not in RULES] or ["example"]
    expected = {host: domain(host) for host in hosts}
    assert folded(hosts) == expected
    assert {host: domain_of(host, RULES) or host for host in hosts} == expected


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    links = {
        ("a.example", "www.guardian.example"),
        ("b.example", "www.guardian.example"),
        ("c.example", "guardian.example"),
    }
    return wholinks.open(site_of(links | {("d.example", "blog.birch.example")}, tmp_path_factory.mktemp("meant")))


def test_an_answer_shows_the_twin_and_the_domain(graph):
    related = graph.inbound("https://Guardian.example/news").related
    assert [(facts.host, facts.level, facts.in_degree) for facts in related] == [
        ("www.guardian.example", "host", 2),
        ("guardian.example", "domain", 3),
    ]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("birch.example", "birch.example with --level domain"),
        ("gaurdian.example", "guardian.example"),
        ("guard", "www.guardian.example"),
    ],
)
def test_an_unknown_host_gets_offers(graph, typed, offered):
    with pytest.raises(wholinks.UnknownHostError) as raised:
        graph.inbound(typed)
    assert offered in str(raised.value)


@pytest.mark.parametrize(
    "options",
    [
        {"subdomains": True, "level": "domain"},
        {"only": "ac.uk", "exclude": "uk"},
        {"max_rank": 5, "skip_top": 5},
        {"limit": -1},
        {"hops": 3},
        {"release": "none"},
    ],
)
def test_options_that_make_no_sense_are_refused(graph, options):
    with pytest.raises(wholinks.InputError):
        graph.inbound("guardian.example", **options)
