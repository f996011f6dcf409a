"""--around on a release as it streams: time against DuckDB making the same cut, and disk and memory from a mirror.

Each side is a process of its own on all cores, start-up included. DuckDB may use all the memory it likes.
The mirror's run is told that its disk has no room for the downloads.
Memory at Common Crawl's size: `--hosts 300e6 --links 100e6 --no-peer`.
"""

import argparse
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow.parquet

from bench.build import DUCKDB, PLAIN_TEXT
from bench.generator import Release
from bench.running import heading, measure, remove, row, scratch_folder, size_of
from support.graphs import command
from wholinks.info import size_text
from wholinks.names import reverse
from wholinks.suffixes import domain_of
from wholinks_build import build_index
from wholinks_build.csr.files import IndexFiles
from wholinks_build.derive.suffix_list import suffix_rules
from wholinks_build.sources.commoncrawl.release import read_stats

# The ranks of the sites to cut around, as shares of all hosts: a popular one and three ordinary ones.
STANDINGS = (0.0005, 0.01, 0.05, 0.2)
CUT = """
CREATE VIEW vertices AS FROM read_csv('{vertices}', columns = {vertex}, header = false, {plain});
CREATE {edges_as} edges AS
    FROM read_csv('{edges}', columns = {{s: 'UINTEGER', t: 'UINTEGER'}}, header = false, {plain});
CREATE TABLE listed AS SELECT id FROM vertices WHERE {is_listed};
CREATE TABLE kept AS SELECT id FROM listed UNION
    SELECT unnest([s, t]) FROM edges WHERE s IN (FROM listed) OR t IN (FROM listed);
CREATE TABLE near AS FROM (SELECT s, t, s IN (FROM kept) AS has_s, t IN (FROM kept) AS has_t FROM edges)
    WHERE has_s OR has_t;
COPY (SELECT s, t FROM near WHERE has_s AND has_t ORDER BY s, t) TO '{output}/links.parquet';
COPY (
    SELECT id, name, rank, coalesce(inward, 0) AS inward, coalesce(outward, 0) AS outward
    FROM read_csv('{ranks}', header = true, {plain},
        columns = {{rank: 'UINTEGER', value: 'TEXT', other: 'TEXT', its_value: 'TEXT', name: 'TEXT'}})
    JOIN (SELECT id, name FROM vertices SEMI JOIN kept USING (id)) USING (name)
    LEFT JOIN (SELECT t AS id, count(*) AS inward FROM near WHERE has_t GROUP BY t) USING (id)
    LEFT JOIN (SELECT s AS id, count(*) AS outward FROM near WHERE has_s GROUP BY s) USING (id)
    ORDER BY id
) TO '{output}/hosts.parquet';
"""
WITH_A_SMALL_DISK = """
import runpy, shutil, sys, types
free = int(sys.argv.pop(1))
shutil.disk_usage = lambda _: types.SimpleNamespace(free=free)
runpy.run_module("wholinks_build", run_name="__main__")
"""


def duckdb_cut(home, level, sites, edges_as, output):
    """`edges_as` is TABLE to read the edges once and hold them, or VIEW to read them twice."""
    is_host = level == "host"
    sql = CUT.format(
        vertices=home / ("vertices/*.gz" if is_host else "*-vertices.txt.gz"),
        vertex="{id: 'UINTEGER', name: 'TEXT'}" if is_host else "{id: 'UINTEGER', name: 'TEXT', hosts: 'TEXT'}",
        edges=home / ("edges/*.gz" if is_host else "*-edges.txt.gz"),
        ranks=home / "*-ranks.txt.gz",
        is_listed=" OR ".join(f"name = '{key}' OR starts_with(name, '{key}.')" for key in map(reverse, sites)),
        edges_as=edges_as,
        plain=PLAIN_TEXT,
        output=output,
    )
    output.mkdir(exist_ok=True)
    return measure([sys.executable, "-c", DUCKDB, sql, output / "spilled"], output)


def require_same(index, peer):
    cut = IndexFiles.open(index)
    hosts, links = (pyarrow.parquet.read_table(peer / f"{name}.parquet") for name in ("hosts", "links"))
    assert hosts["name"].to_pylist() == [cut.names[number] for number in range(len(cut.names))]
    assert np.array_equal(np.column_stack([hosts[name] for name in ("rank", "inward", "outward")]), cut.whole)
    for column, ours in zip("st", cut.outbound.pairs(0, cut.facts["links"]), strict=True):
        assert np.array_equal(hosts["id"].to_numpy()[ours], links[column])


@contextmanager
def mirror_of(folder):
    class Handler(SimpleHTTPRequestHandler):
        def handle_one_request(self):
            # A client that only looks whether a file is there hangs up.
            with suppress(ConnectionError):
                super().handle_one_request()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def sites_in(release, level):
    """Each is a registrable domain, so that both sides mean the same hosts by it."""
    ids = release.id_at([int(standing * release.hosts) for standing in STANDINGS])
    rules = frozenset(suffix_rules(private=level == "host"))
    return [domain_of(host, rules) or host for host in release.names(ids)]


def compare(release, level, options, folder):
    mirrored = folder / f"mirror-{release.hosts}-{release.links}"
    home = mirrored / "projects/hyperlinkgraph" / release.name / level
    stats = home / f"{release.name}-{level}.stats"
    if not stats.exists():
        release.write(home.parent, options.parts) if level == "host" else release.write_domains(home.parent)
    links, sites, run = read_stats(stats)["arcs"], sites_in(release, level), folder / "run"
    (folder / "sites.txt").write_text("\n".join(sites))
    arguments = ["--level", level, "--around", folder / "sites.txt", "-o", run / "cut"]

    def ours(*start):
        remove(run)
        run.mkdir()
        return measure([*start, *arguments], run, stderr=None if options.verbose else subprocess.DEVNULL)

    def report(label, cost, against=""):
        disk = f"{size_text(cost.disk)}, {cost.disk / links:.2f} bytes a link"
        row(label, f"{cost.seconds:.1f} s", size_text(cost.memory), disk, against)

    print(f"{level}: {release.hosts:,} nodes, {links:,} links, {size_text(size_of(home))} as published\n")
    heading("", "Time", "Memory", "Disk", "Time against wholinks")
    with mirror_of(mirrored) as url:
        small = [sys.executable, "-c", WITH_A_SMALL_DISK, min(8 * 10**9, size_of(home))]
        source = [f"commoncrawl:{release.name}", "--mirror", url, "--cache", run / "cache"]
        report("wholinks, from a mirror", ours(*small, "index", *source))
    assert not list(run.rglob("*.txt.gz")), "the downloads were kept"
    if options.peer:
        local = min(ours(*command("index", home)) for _ in range(options.runs))
        report("wholinks, from a folder", local)
        for edges_as, label in ("TABLE", "DuckDB, holding the edges"), ("VIEW", "DuckDB, reading them twice"):
            cost = min(duckdb_cut(home, level, sites, edges_as, folder / "peer") for _ in range(options.runs))
            require_same(run / "cut", folder / "peer")
            report(label, cost, f"{cost.seconds / local.seconds:.1f}x")
    facts = IndexFiles.open(run / "cut").facts
    print(f"\nThe cut has {facts['hosts']:,} nodes and {facts['links']:,} links.\n")
    remove(run, folder / "peer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=float, default=4e6)
    parser.add_argument("--links", type=float, default=60e6)
    parser.add_argument("--parts", type=int, default=12, help="of the hosts' edges")
    parser.add_argument("--levels", nargs="+", choices=("host", "domain"), default=["host"])
    parser.add_argument("--runs", type=int, default=1, help="of which the quickest counts")
    parser.add_argument("--no-peer", dest="peer", action="store_false", help="only the run from a mirror")
    parser.add_argument("--scratch", help="a folder in which the generated release is kept for the next time")
    parser.add_argument("--verbose", action="store_true", help="show the builds' progress")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as folder:
        # So that compiling is no part of what is measured.
        (small := Release(3000, 20_000)).write(folder / "small")
        build_index(folder / "small", folder / "small-cut", around=small.names([0]))
        for level in options.levels:
            compare(Release(int(options.hosts), int(options.links)), level, options, folder)


if __name__ == "__main__":
    main()
