"""One graph in three layouts: an indexed edge table in SQLite, linked chains alone, and CSR alone.

Every question goes through the public Python API by id, both one call a host and one call for the batch. The three
must give the same answers. The second table shows the time of an insert as the chains grow.
"""

import argparse
import dataclasses
import json
import sqlite3
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from support.matrices import power_law_matrix
from wholinks_build import Index, build_index
from wholinks_build.csr.files import Csr, IndexFiles
from wholinks_build.work.arrays import frozen

QUESTIONS = 2000
INSERTS_TIMED_TOGETHER = 100

# `{hosts}` is a table of (key, value): a place in the batch, and a host.
SQL = {
    "one hop": "SELECT b FROM {hosts} h CROSS JOIN links WHERE a = h.value",
    "two hops": """SELECT DISTINCT h.key, y.b FROM {hosts} h CROSS JOIN links x CROSS JOIN links y
        WHERE x.a = h.value AND y.a = x.b AND y.b != x.a
        AND NOT EXISTS (SELECT 1 FROM links WHERE a = x.a AND b = y.b)""",
    "mutuals": """SELECT x.b FROM {hosts} h CROSS JOIN links x CROSS JOIN links y
        WHERE x.a = h.value AND y.a = x.b AND y.b = x.a""",
}


def seconds(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def build(folder, links):
    matrix = power_law_matrix(links // 8, links, linking=1)
    names = pa.array([f"h{host}.example" for host in range(matrix.shape[0])])
    table = pa.table([names.take(ends) for ends in matrix.nonzero()], ["source", "target"])
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, folder / "links.tsv", options)
    build_index([folder / "links.tsv"], folder / "index", rank_by="indegree")
    return folder / "index"


def without_links(folder, capacity):
    """The index's hosts with empty CSR arrays, so that every link added is in the chains."""
    files = IndexFiles.open(folder)
    empty = Csr(frozen(np.zeros(len(files.names) + 1, np.int64)), frozen(np.empty(0, np.uint32)))
    return Index(dataclasses.replace(files, outbound=empty, inbound=empty), None, None, folder, capacity)


def edge_table(path, sources, targets):
    database = sqlite3.connect(path)
    database.executescript("""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000;
        PRAGMA mmap_size = 2000000000; PRAGMA locking_mode = EXCLUSIVE;
        CREATE TABLE links (a INTEGER, b INTEGER, PRIMARY KEY (a, b)) WITHOUT ROWID""")
    database.executemany("INSERT INTO links VALUES (?, ?)", zip(sources.tolist(), targets.tolist(), strict=True))
    database.execute("CREATE INDEX linkers ON links (b, a)")
    database.commit()
    return database


def sqlite_questions(database, hosts, others):
    """By name: a function that asks the question and returns the size of the answer."""
    singles, pairs = hosts.tolist(), list(zip(hosts.tolist(), others.tolist(), strict=True))

    def count(query, *values):
        return len(database.execute(query, values).fetchall())

    for name, query in SQL.items():
        one, many = query.format(hosts="(SELECT 0 AS key, ? AS value)"), query.format(hosts="json_each(?)")
        yield name, lambda one=one: sum(count(one, host) for host in singles)
        yield f"{name}, in a batch", lambda many=many: count(many, json.dumps(singles))
    yield "edge test", lambda: sum(count("SELECT 1 FROM links WHERE a = ? AND b = ?", *pair) for pair in pairs)
    many_pairs = "SELECT 1 FROM json_each(?) CROSS JOIN links WHERE a = value >> 32 AND b = value & 0xFFFFFFFF"
    yield "edge test, in a batch", lambda: count(many_pairs, json.dumps([a << 32 | b for a, b in pairs]))


def index_questions(index, hosts, others):
    singles = hosts.tolist()
    return {
        "one hop": lambda: sum(len(index.successors(host)) for host in singles),
        "one hop, in a batch": lambda: len(index.successors_many(hosts).ids),
        "two hops": lambda: sum(len(index.two_hops(host, cap=None).ids) for host in singles),
        "two hops, in a batch": lambda: len(index.two_hops_many(hosts, cap=None).ids.ids),
        "mutuals": lambda: sum(len(index.mutuals(host)) for host in singles),
        "mutuals, in a batch": lambda: len(index.mutuals_many(hosts).ids),
        "edge test": lambda: sum(map(index.has_link, singles, others.tolist(), strict=False)),
        "edge test, in a batch": lambda: int(index.has_links(hosts, others).sum()),
    }


def row(name, sqlite, chains, csr, unit="µs"):
    cells = [f"{value:,.2f} {unit}" for value in (sqlite, chains, csr)]
    print(f"| {name} | {' | '.join(cells)} | {sqlite / csr:.3g}x | {chains / csr:.3g}x |", flush=True)


def insert_all(insert, pairs):
    for source, target in pairs:
        insert(source, target)


def compare(folder, random):
    csr = Index.open(folder, verify=True)
    sources, targets = csr.matrix(dtype=bool).nonzero()
    chains = without_links(folder, len(sources) + QUESTIONS + 1)
    arrival = random.permutation(len(sources))
    chains.add_links(sources[arrival], targets[arrival])
    database = edge_table(folder.parent / "links.sqlite", sources, targets)
    print(f"{len(csr):,} hosts, {len(sources):,} links. Times are for one host, the best of three passes.\n")
    print("| | SQLite | chains | CSR | SQLite / CSR | chains / CSR |\n|---|---|---|---|---|---|")

    # The sources of random links, so hosts are asked about in step with their degree. Half the pairs are links.
    picked = arrival[:QUESTIONS]
    hosts, others = sources[picked], np.where(np.arange(len(picked)) % 2, targets[picked], targets[picked[::-1]])
    layouts = [dict(sqlite_questions(database, hosts, others))]
    layouts += [index_questions(index, hosts, others) for index in (chains, csr)]
    for name in layouts[0]:
        results = [min(seconds(layout[name]) for _ in range(3)) for layout in layouts]
        assert len({size for _, size in results}) == 1, (name, results)
        row(name, *(1e6 * taken / len(hosts) for taken, _ in results))

    records = chains._state.links.chains
    sizes = [
        (folder.parent / "links.sqlite").stat().st_size,
        len(sources) * (records.records[0].nbytes + records.kinds[0].nbytes) + records.first[: len(csr)].nbytes,
        sum((folder / name).stat().st_size for name in ("out.dat", "out.off", "in.dat", "in.off")),
    ]
    pairs = random.integers(len(csr), size=(QUESTIONS, 2)).tolist()
    chains.add_link(0, 1)
    csr.add_link(*next(pair for pair in pairs if not csr.has_link(*pair)))
    inserts = (lambda *pair: database.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", pair), chains.add_link)
    times = [seconds(insert_all, insert, pairs)[0] / len(pairs) for insert in inserts]
    row("insert (for CSR, a rebuild)", *(1e6 * taken for taken in (*times, seconds(csr.compact)[0])))
    row("size of a link, both directions", *(size / len(sources) for size in sizes), unit="bytes")
    chains.close(discard=True)
    database.close()


def growth(folder, most, random):
    print(f"\n| links in the chains | one insert, median | slowest {INSERTS_TIMED_TOGETHER} in a row |\n|---|---|---|")
    index = without_links(folder, most + 1)
    index.add_link(0, 1)
    done, size = 0, 1000
    while size <= most:
        times = [
            seconds(insert_all, index.add_link, random.integers(len(index), size=(INSERTS_TIMED_TOGETHER, 2)).tolist())[
                0
            ]
            for _ in range((size - done) // INSERTS_TIMED_TOGETHER)
        ]
        median = np.median(times) / INSERTS_TIMED_TOGETHER
        print(f"| {done:,} to {size:,} | {1e6 * median:.2f} µs | {1e3 * max(times):.2f} ms |", flush=True)
        done, size = size, size * 10
    index.close(discard=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=8_000_000, help="there is one host to 8 links")
    parser.add_argument("--inserts", type=int, default=10_000_000)
    options = parser.parse_args()
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = build(Path(scratch), options.links)
        compare(folder, random)
        growth(folder, options.inserts, random)


if __name__ == "__main__":
    main()
