import gzip

import pytest

import wholinks
from support import zstd
from support.graphs import files_in, hosts_of, neighbours, random_links, site_of
from support.plain import Plain, domain, under
from wholinks_build import build_site

LINKS = random_links(11, 600, 5000)
PLAIN = Plain(LINKS)


def check_cut(graph, plain, kept_links, kept_hosts, level):
    assert [(row.host, row.rank) for row in graph.top(level=level)] == [
        (host, plain.rank[host]) for host in plain.ranked(kept_hosts)
    ]
    for direction, kept in zip(("in", "out"), neighbours(kept_links), strict=True):
        for host in kept_hosts:
            answer, whole = (
                graph.answer(graph.question(direction, [host], level=level)),
                len(plain.sides[direction][host]),
            )
            assert [(row.host, row.rank, row.in_degree) for row in answer] == [
                (other, plain.rank[other], len(plain.sides["in"][other])) for other in plain.ranked(kept[host])
            ]
            assert answer.whole_total == (whole if whole > len(kept[host]) else None)
            assert (f"{len(kept[host]):,} of {whole:,}" in " ".join(answer.notes)) == (whole > len(kept[host]))
    for low, high in [(0, 1), (3, 40), (50, 51), (100, 100_000)]:
        found = graph.top(level=level, skip_top=low, max_rank=high)
        assert {row.host for row in found} == {host for host in kept_hosts if low < plain.rank[host] <= high}


def test_top_keeps_the_best_and_the_links_among_them(tmp_path):
    graph = wholinks.open(site_of(LINKS, tmp_path, rank_by="indegree", top=150))
    for level, plain in (("host", PLAIN), ("domain", PLAIN.folded())):
        best = set(plain.by_degree[:150])
        check_cut(graph, plain, {link for link in plain.links if set(link) <= best}, best, level)
    with pytest.raises(wholinks.UnknownHostError, match="part of the graph"):
        graph.inbound(PLAIN.by_degree[-1])


def test_around_keeps_the_listed_sites_their_neighbours_and_the_links_among_them(tmp_path):
    sites = [domain(host) for host in PLAIN.by_degree[5:400:80]]
    lines = [
        "Our clients;",
        "",
        "Domain;Note",
        f"https://www.{sites[0]}/page",
        "",
        "# rivals",
        *(site.upper() for site in sites[1:]),
        "unknown.example",
    ]
    (tmp_path / "sites.txt").write_text("\r\n".join(lines), encoding="utf-16")
    site = site_of(LINKS, tmp_path, rank_by="indegree", around=tmp_path / "sites.txt")
    for level, plain in (("host", PLAIN), ("domain", PLAIN.folded())):
        listed = {host for host in plain.hosts if any(under(host, site) for site in sites)}
        kept = hosts_of({link for link in plain.links if set(link) & listed}) | listed
        check_cut(wholinks.open(site), plain, {link for link in plain.links if set(link) <= kept}, kept, level)
    graph, domains = wholinks.open(site), PLAIN.folded()
    assert [row.host for row in graph.gap(*sites)] == domains.answer("gap", sites)
    with pytest.raises(wholinks.InputError, match="cannot tell who does not link"):
        graph.gap(next(name for name in domains.by_degree if name not in sites), sites[0])
    build_site(site, tmp_path / "again")
    assert files_in(tmp_path / "again/data") == files_in(site / "data")


def test_a_cut_never_says_no_path(tmp_path):
    links = {("a.example", "x.example"), ("x.example", "b.example")} | {
        (f"{n}.example", f"{end}.example") for n in range(3) for end in "ab"
    }
    graph = wholinks.open(site_of(links, tmp_path, rank_by="indegree", top=2))
    assert graph.path("a.example", "b.example").outcome == "gave up"


def test_releases_are_added_replaced_and_removed(tmp_path):
    def build(seed, name, **options):
        summary = build_site(
            site_of(random_links(seed), tmp_path / "source", name, release=name, keep=1),
            tmp_path / "site",
            release=name,
            **options,
        )
        return [line.strip() for line in summary.lines if line.strip().startswith("Release")]

    assert build(1, "spring") == ["Release added: spring"]
    assert build(2, "summer") == ["Release added: summer", "Release kept: spring"]
    assert build(3, "spring") == ["Release replaced: spring", "Release kept: summer"]
    assert wholinks.open(f"{tmp_path}/site#spring").info()["links"] == len(random_links(3))
    assert wholinks.open(tmp_path / "site").info()["links"] == len(random_links(2))
    assert build(4, "autumn", keep=2) == ["Release added: autumn", "Release kept: summer", "Release removed: spring"]
    assert len(list((tmp_path / "site/data").iterdir())) == 2 * 2 + 1


def test_a_withheld_name_is_in_no_file(tmp_path):
    secret = "withheld-person.example"
    extra = {(secret, host) for host in PLAIN.by_degree[:5]} | {
        (host, f"www.{secret}") for host in PLAIN.by_degree[:300]
    }
    site_of(LINKS | extra, tmp_path, secret, level="host")
    site_of(LINKS | extra, tmp_path, "summer", top=200)
    site_of(LINKS | extra, tmp_path, "autumn")
    (tmp_path / "drop.txt").write_text(secret)
    site = site_of(random_links(12) | extra, tmp_path, "autumn", release="autumn", drop=tmp_path / "drop.txt")
    for name, content in files_in(site).items():
        plain = (
            zstd.decompress(content)
            if name.startswith("data/")
            else gzip.decompress(content)
            if content[:2] == b"\x1f\x8b"
            else content
        )
        assert b"withheld-person" not in plain + name.encode(), name
    graph = wholinks.open(site)
    assert graph.info()["releases"] == ["autumn", "summer", "withheld"]
    for host in PLAIN.by_degree[:20]:
        assert {row.host for row in graph.inbound(host, release="withheld")} == PLAIN.sides["in"][host]
