"""A host through a site's releases, against plain sets. `test_certainty.py` adds cuts, caps and filters."""

import csv
import gzip
import io
import json
import random
from collections import defaultdict
from dataclasses import replace

import pytest
from click.testing import CliRunner
from warcio import StatusAndHeaders, WARCWriter

import wholinks
from support.graphs import hosts_of, random_links, site_of, write_links
from support.history import linker_rows, release_rows
from support.plain import Plain, domain
from wholinks.engine import inquiry
from wholinks.fetch.query import ready
from wholinks.questions import history
from wholinks_build import build_site
from wholinks_build.cli import program
from wholinks_build.shards import blocks

YEARS = [str(year) for year in range(2010, 2022)]


def crawls(count):
    """Each keeps most links of the one before, and some hosts come and go."""
    chance, links = random.Random(1), random_links(1, 150, 700)
    for number in range(count):
        links = {link for link in sorted(links) if chance.random() < 0.8} | random_links(50 + number, 60, 120)
        yield links


def rows_of(answer):
    return [{name: value for name, value in row.items() if name != "date"} for row in answer.to_dict()["results"]]


def check(graph, plains, host, joined=False, **options):
    by_release, by_linker = (graph.history(host, each, subdomains=joined, **options) for each in (False, True))
    assert (rows_of(by_release), by_release.exact) == (release_rows(plains, host, joined), True), host
    assert (rows_of(by_linker), by_linker.exact) == (linker_rows(plains, host, joined), True), host


@pytest.fixture(scope="module")
def twelve(tmp_path_factory):
    folder, plains = tmp_path_factory.mktemp("twelve"), dict(zip(YEARS, map(Plain, crawls(12)), strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_HOSTS_IF_SMALL", 16)
        for year, plain in plains.items():
            site_of(plain.links, folder, year, rank_by="indegree", keep=12)
    return folder / "site", plains


@pytest.mark.parametrize("scope", ["host", "domain", "subdomains"])
def test_both_forms_equal_plain_sets(twelve, scope):
    site, plains = twelve
    hosts = sorted(set().union(*(plain.hosts for plain in plains.values())))[::12]
    assert any(host not in plains[YEARS[-1]].hosts for host in hosts)
    if scope == "domain":
        plains = {year: plain.folded() for year, plain in plains.items()}
    graph = wholinks.open(site)
    for host in hosts if scope == "host" else map(domain, hosts):
        check(graph, plains, host, scope == "subdomains", level="domain" if scope == "domain" else None)


def test_a_host_of_no_release_is_unknown(twelve):
    with pytest.raises(wholinks.UnknownHostError):
        wholinks.open(twelve[0]).history("absent.example")


@pytest.mark.parametrize("options", [{}, {"level": "domain"}, {"subdomains": True}], ids=str)
def test_the_counts_of_twelve_releases_take_three_rounds(twelve, options):
    site, plains = twelve
    graph, host = wholinks.open(site), plains[YEARS[0]].by_degree[0]
    graph.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(graph.traffic)
    counts = graph.history(host, counts_only=True, **options)
    assert graph.traffic.rounds - before.rounds == 3
    assert graph.traffic.bytes - before.bytes < 60_000
    whole = rows_of(graph.history(host, **options))
    assert rows_of(counts) == [{name: row[name] for name in rows_of(counts)[0]} for row in whole]


def test_other_releases_add_only_to_the_manifest_of_a_first_visit(twelve, tmp_path):
    site, plains = twelve
    newest, costs = plains[YEARS[-1]], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_HOSTS_IF_SMALL", 16)
        alone = site_of(newest.links, tmp_path, YEARS[-1], rank_by="indegree")
    for folder in (site, alone):
        graph = wholinks.open(folder)
        graph.inbound(newest.by_degree[0], limit=50)
        costs.append(replace(graph.traffic, bytes=graph.traffic.bytes - (folder / "wholinks.json").stat().st_size))
    assert costs[0] == costs[1]
    assert len(gzip.compress((site / "wholinks.json").read_bytes())) * 60 / 12 < 100_000


def test_the_command_in_each_format(twelve, monkeypatch):
    site, plains = twelve
    host, run = plains[YEARS[0]].by_degree[0], CliRunner().invoke

    def printed(*arguments):
        return run(program, ["history", f"{site}#2015", host, *arguments]).stdout

    expected = [{"date": row["release"], **row} for row in release_rows(plains, host)]
    whole = json.loads(printed("--format", "json"))
    assert (whole["results"], whole["release"], whole["rank"]) == (expected, "2015", plains["2015"].rank[host])
    assert list(map(json.loads, printed("--format", "jsonl").splitlines())) == expected
    as_text = [{name: "" if value is None else str(value) for name, value in row.items()} for row in expected]
    assert list(csv.DictReader(io.StringIO(printed("--format", "csv")))) == as_text
    lines = ["\t".join(map(str, row.values())) for row in linker_rows(plains, host, only=["com"])]
    assert printed("--linkers", "--only", "com", "--offset", "2", "--format", "tsv").splitlines()[1:] == lines[2:]
    monkeypatch.setattr("wholinks.commands.questions._TABLE_ROWS", 5)
    assert [line.split()[0] for line in printed().splitlines()[2:]] == YEARS
    assert len(printed("--linkers").splitlines()[2:]) == 5


def test_a_long_list_is_counted_but_not_compared(twelve, monkeypatch):
    site, plains = twelve
    monkeypatch.setattr(inquiry, "EXACT_HOSTS", 0)
    monkeypatch.setattr(history, "_NAMED_LINKERS", 20 * len(YEARS))
    graph, host = wholinks.open(site), plains[YEARS[0]].by_degree[0]
    answer, expected = graph.history(host), release_rows(plains, host)
    assert [row.in_degree for row in answer] == [row["in_degree"] for row in expected]
    assert (answer.capped, answer.results[1].new, answer.results[1].lost) == (True, None, None)
    assert rows_of(graph.history(host, effort=100)) == expected


def stripped(links):
    links = {(source.removeprefix("www."), target.removeprefix("www.")) for source, target in links}
    return {link for link in links if link[0] != link[1]}


def test_the_change_in_www_is_no_change(tmp_path):
    kept = dict(zip(YEARS, crawls(3), strict=False))
    for year, links in kept.items():
        site = site_of(stripped(links) if year == YEARS[0] else links, tmp_path, year)
    graph, plains = wholinks.open(site), {year: Plain(stripped(links)) for year, links in kept.items()}
    for host in sorted(hosts_of(kept[YEARS[1]]))[::4]:
        bare, answer = host.removeprefix("www."), graph.history(host)
        changes = [(row["new"], row["lost"]) for row in release_rows(plains, bare)]
        assert [(row.new, row.lost) for row in answer] == changes
        spellings = {bare, f"www.{bare}"}
        assert answer.results[1].in_degree == len({a for a, b in kept[YEARS[1]] if b in spellings} - spellings)
        seen = {(row.host.removeprefix("www."), row.first_release, row.releases) for row in graph.history(host, True)}
        assert seen == {(row["host"], row["first_release"], row["releases"]) for row in linker_rows(plains, bare)}
        # The list behind a count, between two releases that both keep it.
        lost = graph.answer(graph.question("diff", [host], change="lost", fold_www=True))
        assert lost.total == changes[2][1]


def test_a_release_without_the_level_is_left_out(tmp_path):
    plains = dict(zip(YEARS, map(Plain, crawls(3)), strict=False))
    for (year, plain), level in zip(plains.items(), ("both", "domain", "host"), strict=True):
        site = site_of(plain.links, tmp_path, year, rank_by="indegree", level=level)
    graph, host = wholinks.open(site), plains.pop(YEARS[1]).by_degree[0]
    check(graph, plains, host)
    assert f"for want of a host level: {YEARS[1]}" in graph.history(host).notes[0]


def test_withheld_hosts_do_not_pass_for_new(tmp_path):
    links = {("hidden.com", "a.com"), ("b.com", "a.com")}
    (drop := tmp_path / "drop.txt").write_text("hidden.com\n")
    site_of(links, tmp_path, "2010", drop=drop)
    graph = wholinks.open(site_of(links, tmp_path, "2011", no_drop=True))
    assert [(row.in_degree, row.new) for row in graph.history("a.com")] == [(1, None), (2, None)]
    linkers = graph.history("a.com", linkers=True)
    assert [(row.host, row.first_release, row.releases) for row in linkers] == [
        ("b.com", "2010", 2),
        ("hidden.com", None, None),
    ]
    assert not linkers.exact


def write_archive(path, pages):
    with path.open("wb") as file:
        writer, headers = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        for host, targets in pages.items():
            page = "".join(f'<a href="https://{target}/">a link</a>' for target in targets).encode() or b"<p>"
            url, body = f"https://{host}/", io.BytesIO(page)
            writer.write_record(writer.create_warc_record(url, "response", body, len(page), http_headers=headers))
    return path


@pytest.mark.parametrize("is_archive", [True, False])
def test_two_kinds_of_lost(tmp_path, is_archive):
    before = {name: ["a.com"] for name in ("moved.com", "emptied.com", "skipped.com", "vanished.com")}
    after = {"moved.com": ["b.com"], "emptied.com": [], "b.com": ["a.com", "emptied.com", "skipped.com"]}
    for year, pages in (("2010", before), ("2011", after)):
        links = {(host, target) for host, targets in pages.items() for target in targets}
        source = write_archive(tmp_path / "a.warc.gz", pages) if is_archive else write_links(tmp_path / "a.tsv", links)
        build_site(source, tmp_path / "site", release=year, date=year, jobs=1)
    graph = wholinks.open(tmp_path / "site")
    assert {row.host: row.visited for row in graph.diff("2010", "a.com")} == {
        "b.com": None,
        "moved.com": "yes",
        "emptied.com": "yes" if is_archive else "probably not",
        "skipped.com": "no" if is_archive else "probably not",
        "vanished.com": "probably not",
    }
    assert [(row.lost, row.unvisited) for row in graph.history("a.com")][1] == (4, 2 if is_archive else 3)


@pytest.fixture
def uk_years(real_data, tmp_path):
    """The site, and each year as plain sets."""
    by_year = defaultdict(set)
    with gzip.open(real_data / "ukwa-years.tsv.gz", "rt") as lines:
        for year, source, target, _ in map(str.split, lines):
            by_year[year].add((source, target))
    build_site(real_data / "ukwa-years.tsv.gz", tmp_path / "site", split_by="year", level="host", rank_by="indegree")
    links = {year: {pair for pair in pairs if pair[0] != pair[1]} for year, pairs in sorted(by_year.items())}
    return tmp_path / "site", {year: Plain(some, hosts_of(by_year[year])) for year, some in links.items() if some}


@pytest.mark.real_data
def test_sixteen_years_of_the_uk_web(uk_years):
    site, plains = uk_years
    graph = wholinks.open(site)
    assert len(plains) == 16
    for year, plain in plains.items():
        assert [row.host for row in graph.top(release=year)] == plain.by_degree
        linkers = {source for source, _ in plain.links}
        assert {(host, row.host) for host in linkers for row in graph.outbound(host, release=year)} == plain.links
    best = plains["2005"].by_degree[:50]
    others = sorted(set().union(*(plain.hosts for plain in plains.values())) - set(best))
    for host in best + random.Random(1).sample(others, 150):
        check(graph, plains, host)


def test_a_thin_release_without_www_is_not_taken_to_strip_it(tmp_path):
    site_of({("www.a.com", "t.com"), ("a.com", "t.com")}, tmp_path, "2010")
    graph = wholinks.open(site_of({("a.com", "t.com")}, tmp_path, "2011"))
    assert [(row.in_degree, row.lost) for row in graph.history("t.com")] == [(2, None), (1, 1)]
    assert [row.host for row in graph.diff("2010", "t.com")] == ["www.a.com"]
