"""`in` and `out` for many hosts: against plain sets, against each host's own answer, and what they cost."""

import csv
import gc
import io
import json
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholinks
from bench.generator import Release
from support.graphs import random_links, run, site_of
from support.plain import Plain, domain
from support.plain_backlinks import random_rows, write_rows
from support.servers import serve
from wholinks import many
from wholinks.engine import inquiry
from wholinks_build import build_site

LINKS = random_links(5) | {(f"fan{n}.org", "hub.com") for n in range(700)} | {("hub.com", "fan1.org")}
PLAINS = {"host": Plain(LINKS)}
PLAINS["domain"] = PLAINS["host"].folded()
HOSTS = PLAINS["host"].by_degree[:300]
SCOPES = st.sampled_from([{}, {"level": "domain"}, {"subdomains": True}])
FILTERS = st.fixed_dictionaries(
    {},
    optional={
        "only": st.sampled_from([["com"], ["uk", "org"]]),
        "exclude": st.just(["github.io"]),
        "max_rank": st.integers(11, 400),
        "skip_top": st.integers(1, 10),
        "max_out": st.integers(1, 30),
        "order": st.just("name"),
    },
)
PAGES = st.fixed_dictionaries({}, optional={"limit": st.integers(0, 40), "offset": st.integers(0, 5)})
SIDES = st.sampled_from(["in", "out"])
HOPS = st.sampled_from([1, 1, 2])


def small_groups(patch, rows):
    patch.setattr(many, "_ROWS_A_GROUP", rows)
    patch.setattr(many, "_LINES_A_GROUP", 7)
    patch.setattr(many, "_JOINED_HOSTS_A_GROUP", 3000)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    (folder / "around").write_text("\n".join(PLAINS["domain"].by_degree[2:9:2]))
    cuts = {"whole": {}, "top": {"top": 60}, "around": {"around": folder / "around"}}
    built = {name: site_of(LINKS, folder / f"{name}-site", rank_by="indegree", **cut) for name, cut in cuts.items()}
    build_site(write_rows(folder / "backlinks.csv", random_rows(1, 90, 500)), folder / "evidence", evidence=True)
    return built | {"evidence": folder / "evidence"}


@given(st.lists(st.sampled_from(HOSTS), max_size=20), SIDES, HOPS, SCOPES, FILTERS, PAGES, st.sampled_from([30, 9999]))
def test_against_plain_sets(sites, hosts, side, hops, scope, filters, page, group):
    plain, graph = PLAINS[scope.get("level", "host")], wholinks.open(sites["whole"])
    expected, total = [], 0
    for subject in dict.fromkeys(map(domain, hosts) if "level" in scope else hosts):
        found = plain.filtered(plain.answer(side, [subject], "subdomains" in scope, hops), **filters)
        total += len(found)
        expected += [(subject, host, plain.rank[host]) for host in found[page.get("offset") :][: page.get("limit")]]
    with pytest.MonkeyPatch.context() as patch:
        small_groups(patch, group)
        ask = graph.inbound_many if side == "in" else graph.outbound_many
        answer = ask(iter(hosts), hops, **scope, **filters, **page)
    assert [(row.subject, row.host, row.rank) for row in answer] == expected
    assert (answer.exact, answer.total, [line.input for line in answer.lines]) == (True, total, hosts)


@pytest.mark.parametrize("site", ["whole", "top", "around", "evidence"])
@given(st.data(), SIDES, SCOPES, FILTERS, PAGES, st.sampled_from([30, 9999]))
def test_each_host_gets_its_own_answer_on_cuts_and_past_the_caps(sites, site, data, side, scope, filters, page, group):
    graph, own = wholinks.open(sites[site]), [{}, {"hops": 2}]
    known = [row.host for row in graph.top(limit=40)]
    hosts = data.draw(st.lists(st.sampled_from([*known, *HOSTS[::30], "nobody.example"]), max_size=10))
    if site == "evidence":
        own += [{"follow": True}, {"kind": "resource"}, {"order": "count"}]
    options = scope | filters | page | data.draw(st.sampled_from(own))
    with pytest.MonkeyPatch.context() as patch:
        small_groups(patch, group)
        patch.setattr(inquiry.Inquiry, "cap", lambda self, usual: max(1, usual // 100))
        graph.write(graph.question_for_many(side, hosts, **options), text := io.StringIO(), "json")
        whole, rows, exact = json.loads(text.getvalue()), [], True
        for line in whole["lines"]:
            if line["status"] == "repeated":
                continue
            try:
                alone = graph.answer(graph.question(side, [line["input"]], **options))
            except wholinks.UnknownHostError as error:
                may_exist = error.may_exist
                assert line["status"] == ("not in this cut" if may_exist else "not in the graph")
                exact &= not may_exist
                continue
            assert (line["subject"], line["exact"], line["total"]) == (alone.host, alone.exact, alone.total)
            assert {f"{alone.host}: {note}" for note in alone.notes} <= set(whole["notes"])
            rows += [row | {"subject": alone.host} for row in alone.to_dict()["results"]]
            exact &= alone.exact
    assert (whole["results"], whole["exact"]) == (rows, exact)
    assert exact or whole["total"] is None


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    links = {("a.org", "b.org"), ("c.org", "b.org"), ("b.org", "-c.org"), ("secret.org", "b.org")}
    (folder / "drop").write_text("secret.org")
    site_of({("old.org", "b.org")}, folder, "jan", drop=folder / "drop")
    return site_of(links, folder, "feb", rank_by="indegree", drop=folder / "drop")


LINES = "https://B.org/page\r\n\r\nName\t-c.org\t3\nhttp://-c.org\n#N/A\nsecret.org\nb.org\na.org\n"


@pytest.mark.parametrize("style", ["csv", "tsv", "json", "jsonl", "table"])
def test_the_command_reads_lines_as_lookup_does(small, style):
    done = run("in", small, "-", "--format", style, input=LINES)
    if style == "table":
        rows = [line.split()[:2] for line in done.stdout.splitlines()[2:]]
    else:
        records = {
            "csv": lambda text: csv.DictReader(io.StringIO(text)),
            "tsv": lambda text: csv.DictReader(io.StringIO(text), delimiter="\t"),
            "json": lambda text: json.loads(text)["results"],
            "jsonl": lambda text: map(json.loads, text.splitlines()),
        }[style](done.stdout)
        rows = [[record["subject"], record["host"]] for record in records]
    formula = "'-c.org" if style in ("csv", "tsv") else "-c.org"
    assert (done.returncode, rows) == (1, [["b.org", "a.org"], ["b.org", "c.org"], [formula, "b.org"]])
    assert "3 rows for 3 hosts; 1 not in the graph" in done.stdout + done.stderr
    assert done.stderr.endswith("Line 5, '#N/A', names no host.\nsecret.org is not in the graph.\n")


def test_what_became_of_each_line(small):
    answer = wholinks.open(small).inbound_many([*LINES.splitlines(), None], limit=1)
    statuses = ["found", "empty", "found", "repeated", "names no host", "not in the graph", "repeated", "found"]
    assert [line.status for line in answer.lines] == [*statuses, "empty"]
    assert [(line.total, line.more) for line in answer.lines if line.exact] == [(2, True), (1, False), (0, False)]
    assert (len(answer), answer.total, answer.more) == (2, 3, True)


def test_an_unknown_host_gets_the_hint_of_lookup(small):
    lines = ["www.b.org", "blog.a.org", "www.secret.org"]
    done = run("in", small, "-", input="\n".join(lines))
    assert done.stderr.splitlines() == [
        "www.b.org is not in the graph. Did you mean b.org?",
        "blog.a.org is not in the graph. Did you mean a.org with --level domain?",
        "www.secret.org is not in the graph.",
    ]


def test_a_host_outside_a_cut_has_one_note(sites):
    best = PLAINS["host"].by_degree[0]
    done = run("in", sites["top"], "-", "--format", "json", input=f"absent.{best}")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["exact"], answer["total"]) == (1, False, None)
    assert answer["notes"] == [
        f"absent.{best} is not in this cut, though the whole graph may have it. "
        f"Did you mean {domain(best)} with --level domain?"
    ]


def test_releases(small):
    for arguments in ([f"{small}#jan"], [small, "--release", "jan"]):
        done = run("out", *arguments, "-", "--format", "csv", input="old.org")
        assert (done.returncode, done.stdout.splitlines()[1].split(",")[:2]) == (0, ["old.org", "b.org"])


def test_without_lines_there_is_still_a_heading_or_a_refusal(sites):
    done = run("in", sites["evidence"], "-", "--format", "csv", input="")
    heading = "subject,host,rank,in_degree,out_degree,count,first_seen,last_seen,follow\n"
    assert (done.returncode, done.stdout) == (0, heading)
    done = run("in", sites["whole"], "-", "--follow", "--format", "csv", input="nobody.example")
    assert (done.returncode, done.stdout, "has no evidence" in done.stderr) == (2, "", True)
    with pytest.raises(wholinks.InputError, match="Only in and out"):
        wholinks.open(sites["whole"]).question_for_many("mutual", [])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder, release = tmp_path_factory.mktemp("large"), Release(100_000, 1_000_000, seed=2)
    release.write(folder / "release", parts=2)
    build_site(folder / "release", folder / "site", level="host")
    return release, folder / "site"


@pytest.mark.parametrize("side", ["in", "out"])
def test_a_thousand_hosts_share_their_rounds(large, side):
    release, site = large
    ids, expected = range(0, 100_000, 100), set()
    for sources, targets in release.batches():
        near, far = (targets, sources) if side == "in" else (sources, targets)
        asked = near % 100 == 0
        expected |= set(zip(release.names(near[asked]), release.names(far[asked]), strict=True))
    with serve(site) as host, wholinks.open(host.url) as graph:
        graph.top(limit=1)
        before = replace(graph.traffic)
        answer = graph.answer(graph.question_for_many(side, release.names(ids)))
        rounds, requests = graph.traffic.rounds - before.rounds, graph.traffic.requests - before.requests
    assert sorted((row.subject, row.host) for row in answer) == sorted(expected)
    assert (rounds <= 3, requests <= 300) == (True, True), (rounds, requests)


def test_hints_share_their_rounds(large):
    release, site = large
    hosts = [name for name in release.names(range(0, 100_000, 500)) if name == domain(name)]
    with wholinks.open(site) as graph:
        graph.top(limit=1)
        before = graph.traffic.rounds
        answer = graph.inbound_many([f"absent.{host}" for host in hosts])
        assert graph.traffic.rounds - before <= 5 < len(hosts)
    assert [note.offers[0].host for note in answer.remarks] == hosts


def test_memory_does_not_grow_with_the_rows(large, monkeypatch):
    release, site = large
    monkeypatch.setattr(many, "_ROWS_A_GROUP", 2000)
    graph, hosts = wholinks.open(site), release.names(release.id_at(range(60)))

    class Discarded(io.TextIOBase):
        write = staticmethod(len)

    def peak(some):
        gc.collect()
        tracemalloc.start()
        rows = graph.write(graph.question_for_many("in", some), Discarded()).total
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return rows, most

    graph.inbound_many(hosts)  # Fills the cache of chunks, which has a bound of its own.
    (few, less), (all_rows, more) = peak(hosts[:8]), peak(hosts)
    assert all_rows > 2 * few
    assert more < 1.3 * less
