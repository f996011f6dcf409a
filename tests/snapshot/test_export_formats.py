"""An export is what its name says, as other programs read it."""

import csv
import gzip
import io
import subprocess

import duckdb
import networkx as nx
import pytest

import wholinks
from support.graphs import command, files_in, hosts_of, neighbours, random_links, run, site_of
from support.servers import serve
from wholinks.errors import DataError, InputError
from wholinks_build import build_site
from wholinks_build.snapshot import export, pack
from wholinks_build.sources.built import blocks, cards
from wholinks_build.sources.built import links as decoding

FORMATS = ["tsv", "csv", "parquet", "gexf", "graphml"]
GRAPH_READERS = {"gexf": nx.read_gexf, "graphml": nx.read_graphml}
HOST_COLUMNS = ("host", "rank", "in_degree", "out_degree")
LONG_NAME = ".".join(["a" * 63] * 3 + ["b" * 61])


def table_in(path, kind):
    if kind == "parquet":
        table = duckdb.read_parquet(str(path))
        return [tuple(table.columns), *table.fetchall()]
    with path.open(newline="") as file:
        rows = list(csv.reader(file, delimiter="," if kind == "csv" else "\t"))
    assert not [cell for row in rows for cell in row if cell[0] in "-+=@"]
    return [tuple(cell.removeprefix("//") for cell in row) for row in rows]


def links_in(path, kind):
    if kind in GRAPH_READERS:
        graph = GRAPH_READERS[kind](path)
        assert type(graph) is nx.DiGraph
        return sorted(graph.edges)
    rows = table_in(path, kind)
    if kind != "tsv":
        assert rows.pop(0) == ("source", "target")
    return sorted(rows)


def hosts_in(path, kind):
    if kind in GRAPH_READERS:
        nodes = GRAPH_READERS[kind](path).nodes
        return [(host, *(nodes[host][column] for column in HOST_COLUMNS[1:])) for host in nodes]
    heading, *rows = table_in(path, kind)
    assert heading == HOST_COLUMNS
    return [(host, *map(int, figures)) for host, *figures in rows]


def by_linkers(links):
    inbound, outbound = neighbours(links)
    order = sorted(hosts_of(links), key=lambda host: (-len(inbound[host]), ".".join(host.split(".")[::-1])))
    return [(host, rank, len(inbound[host]), len(outbound[host])) for rank, host in enumerate(order, 1)]


@pytest.fixture(scope="module")
def odd_links(links):
    lengths = {(f"{'x' * size}.example", LONG_NAME) for size in range(20, 60)}
    return links - {("source", "target")} | lengths | {(LONG_NAME, "xn--bcher-kva.example"), ("[::1]", "192.0.2.7")}


@pytest.fixture(scope="module")
def odd_site(odd_links, tmp_path_factory):
    written = {(f"//{source}", f"//{target}") for source, target in odd_links}
    return site_of(written, tmp_path_factory.mktemp("odd"), rank_by="indegree", release="a_1")


@pytest.mark.parametrize("kind", FORMATS)
def test_links_and_hosts_in_many_small_batches(odd_site, odd_links, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(decoding, "_LINKS_A_BATCH", 100)
    monkeypatch.setattr(blocks, "_BYTES_A_RUN", 1)
    monkeypatch.setattr(cards, "_CHUNKS_A_RUN", 1)
    path = tmp_path / f"OUT.{kind.upper()}"
    assert export(odd_site, path).links == len(odd_links)
    assert links_in(path, kind) == sorted(odd_links)
    if kind in GRAPH_READERS:
        assert hosts_in(path, kind) == by_linkers(odd_links)
        assert GRAPH_READERS[kind](path).nodes["xn--bcher-kva.example"]["label"] == "bücher.example"
    assert export(odd_site, path, hosts=True).hosts == len(hosts_of(odd_links))
    assert hosts_in(path, kind) == by_linkers(odd_links)
    assert kind not in GRAPH_READERS or not links_in(path, kind)


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_builds_back(odd_site, odd_links, tmp_path, kind):
    export(odd_site, tmp_path / f"links.{kind}")
    build_site(tmp_path / f"links.{kind}", tmp_path / "again")
    export(tmp_path / "again", tmp_path / "again.tsv")
    assert links_in(tmp_path / "again.tsv", "tsv") == sorted(odd_links)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_has_the_figures_of_the_whole_graph_and_no_withheld_host(tmp_path, kind):
    links = random_links(5)
    (tmp_path / "drop.txt").write_text(withheld := next(row[0] for row in by_linkers(links) if row[0][0] == "s"))
    whole = site_of(links, tmp_path, rank_by="indegree", level="host", drop=tmp_path / "drop.txt")
    left = {link for link in links if not any(f".{host}".endswith(f".{withheld}") for host in link)}
    export(whole, path := tmp_path / f"out.{kind}")
    assert links_in(path, kind) == sorted(left)
    export(whole, path, hosts=True)
    assert hosts_of(left) <= {row[0] for row in hosts_in(path, kind)} <= hosts_of(links) - {withheld}

    rows = by_linkers(links)
    around = rows[60][0]
    cut = site_of(links, tmp_path / "cut", rank_by="indegree", level="host", around=[around])
    assert "cut (--around)" in export(cut, path, hosts=True).notes[0]
    found = hosts_in(path, kind)
    assert set(found) < set(rows)
    assert {host for link in links if around in link for host in link} <= {row[0] for row in found}
    assert kind not in GRAPH_READERS or "cut (--around)" in path.read_text()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_graph_without_links(tmp_path, kind):
    site = site_of({("www.a.com", "a.com"), ("a.com", "b.com")}, tmp_path, top=1, level="host")
    export(site, path := tmp_path / f"out.{kind}")
    assert links_in(path, kind) == []


def test_any_release_and_level_from_a_url_or_a_snapshot(site, zipped, tmp_path):
    pack(site, page := tmp_path / "graph.html")
    with serve(site) as host, serve(zipped.parent) as zip_host:
        for location in (host.url, f"{zip_host.url}graph.zip", zipped, page):
            export(location, tmp_path / "old.parquet", release="old")
            assert links_in(tmp_path / "old.parquet", "parquet") == sorted(random_links(8))
    small = site_of({("www.a.com", "x.b.co.uk"), ("a.com", "b.co.uk")}, tmp_path, rank_by="indegree")
    done = run("export", small, "--hosts", "--level", "domain", "--format", "csv")
    assert done.stdout == "host,rank,in_degree,out_degree\nb.co.uk,1,1,0\na.com,2,0,1\n"
    assert done.stderr == "Wrote 2 domains (domain level).\n"


def test_parquet_goes_down_a_pipe(site, links, tmp_path):
    done = subprocess.run(command("export", site, "--format", "parquet"), capture_output=True, check=True)
    (tmp_path / "piped.parquet").write_bytes(done.stdout)
    assert links_in(tmp_path / "piped.parquet", "parquet") == sorted(links)


@pytest.mark.parametrize(
    ("name", "kind", "is_noted"),
    [
        *((name, "tsv", False) for name in ("x.txt", "x", "csv", "x.gz", "x.tsv.gz", "x.txt.GZ")),
        *((name, "tsv", True) for name in ("x.edges", "example.org", "x.2026.gz")),
        ("x.csv.gz", "csv", False),
        ("x.GraphML.gz", "graphml", False),
    ],
)
def test_what_a_name_gives(site, tmp_path, name, kind, is_noted):
    export(site, plain := io.BytesIO(), format=kind)
    notes = export(site, tmp_path / name).notes
    content = (tmp_path / name).read_bytes()
    assert (gzip.decompress(content) if name.lower().endswith(".gz") else content) == plain.getvalue()
    assert ["it is TSV" in note for note in notes] == [True] * is_noted


@pytest.mark.parametrize(
    ("name", "asked"),
    [("x.json", None), ("x.XLSX", None), ("x.tsv.zst", None), ("x.parquet.gz", None), ("x.csv", "tsv")],
)
def test_a_name_that_would_mislead_is_refused(site, tmp_path, name, asked):
    with pytest.raises(InputError):
        export(site, tmp_path / name, format=asked)
    assert not files_in(tmp_path)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failure_halfway_leaves_no_file(copy, tmp_path, kind):
    (tmp_path / "out").mkdir()
    for path in copy.glob("data/*/*/out-*"):
        path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DataError, match=r"out-0\.bin is damaged"):
        export(copy, tmp_path / f"out/links.{kind}")
    assert not files_in(tmp_path / "out")


def test_names_in_padded_chunks_as_the_largest_graphs_have_them(tmp_path, monkeypatch):
    monkeypatch.setattr("wholinks_build.shards.cards._MOST_GROUPS", 3)
    monkeypatch.setattr("wholinks_build.shards.cards.SMALL_GRAPH", 0)
    monkeypatch.setattr(cards, "_CHUNKS_A_RUN", 4)
    site = site_of(links := random_links(2, 1500), tmp_path, rank_by="indegree", level="host")
    assert wholinks.open(site).manifest["releases"][0]["graphs"][0]["card_group"] > 4
    export(site, tmp_path / "hosts.csv", hosts=True)
    assert hosts_in(tmp_path / "hosts.csv", "csv") == by_linkers(links)
