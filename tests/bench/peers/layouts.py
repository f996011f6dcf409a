"""The peers' files: sorted Parquet for DuckDB and hyparquet, and SQLite for sql.js-httpvfs."""

import sqlite3
from contextlib import closing, contextmanager
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench.peers.workload import halves

_SORTED_NUMBERS = "DELTA_BINARY_PACKED"


def _write_parquet(path, tables, group, **options):
    first = next(tables)
    schema = pa.schema([field.with_nullable(False) for field in first.schema])
    with pq.ParquetWriter(path, schema, compression="zstd", store_schema=False, **options) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema), group)


def _columns(work, hosts):
    degrees = {f"{side}_degree": work.degrees[side][hosts] for side in ("in", "out")}
    return {"rank": work.ranks[hosts], "host": work.names.take(hosts), **degrees}


def flat_links(work, side, path):
    """A row for each link, with all that an answer shows of the neighbour, so that a list needs no join."""
    tables = (
        pa.table({"key": work.keys.take(hosts), **_columns(work, work.by_rank[ranks])})
        for hosts, ranks in work.slices(side)
    )
    encodings = {"rank": _SORTED_NUMBERS}
    _write_parquet(
        path, tables, 50_000, use_dictionary=["key"], column_encoding=encodings, write_statistics=["key", "rank"]
    )


def numbered_links(work, side, path):
    """Ranks alone."""
    tables = (pa.table({"near": near, "far": far}) for near, far in halves(work.pairs_by_rank(side)))
    _write_parquet(path, tables, 250_000, use_dictionary=False, column_encoding={"near": _SORTED_NUMBERS})


def hosts_table(work, order, path):
    hosts = work.by_rank[1:] if order == "rank" else np.arange(work.release.hosts)
    table = pa.table({**({"key": work.keys} if order == "key" else {}), **_columns(work, hosts)})
    _write_parquet(path, iter([table]), 20_000 if order == "rank" else 50_000, use_dictionary=False)


def inbound_parquet(work, path):
    """Its small pages let hyparquet inflate only the names that it shows."""
    tables = (
        pa.table({"target": work.keys.take(hosts), "rank": ranks, "source": work.names.take(work.by_rank[ranks])})
        for hosts, ranks in work.slices("in")
    )
    options = {"use_dictionary": ["target"], "column_encoding": {"rank": _SORTED_NUMBERS}, "data_page_version": "2.0"}
    _write_parquet(path, tables, 20_000, write_statistics=["target"], data_page_size=1 << 16, **options)


@contextmanager
def _database(path, page_size):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA page_size = {page_size}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        yield database
        database.commit()


def _joined(texts):
    """SQLite takes rows from one JSON text several times as fast as from Python."""
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), ",")[0].as_py()


def normalised_sqlite(work, page_size, path):
    """A host's id is its rank."""
    with _database(path, page_size) as database:
        database.execute("CREATE TABLE hosts (id INTEGER PRIMARY KEY, name TEXT NOT NULL)")
        database.executemany("INSERT INTO hosts VALUES (?, ?)", enumerate(work.named(work.by_rank[1:]), 1))
        database.execute("CREATE UNIQUE INDEX by_name ON hosts (name)")
        database.execute("CREATE TABLE links (target INT, source INT, PRIMARY KEY (target, source)) WITHOUT ROWID")
        for targets, sources in halves(work.pairs_by_rank("in")):
            pairs = _joined(pa.array(targets.astype(np.int64) << 32 | sources).cast(pa.string()))
            database.execute("INSERT INTO links SELECT atom >> 32, atom & 0xFFFFFFFF FROM json_each(?)", [f"[{pairs}]"])
        database.commit()
        database.execute("VACUUM")


def flat_sqlite(work, page_size, path):
    with _database(path, page_size) as database:
        database.execute(
            "CREATE TABLE links (target TEXT, rank INT, source TEXT, PRIMARY KEY (target, rank)) WITHOUT ROWID"
        )
        for hosts, ranks in work.slices("in"):
            targets, sources = work.keys.take(hosts), work.names.take(work.by_rank[ranks])
            rows = pc.binary_join_element_wise('"', targets, " ", sources, '":', pa.array(ranks).cast(pa.string()), "")
            database.execute(
                "INSERT INTO links SELECT substr(key, 1, instr(key, ' ') - 1), atom, substr(key, instr(key, ' ') + 1)"
                " FROM json_each(?)",
                [f"{{{_joined(rows)}}}"],
            )
