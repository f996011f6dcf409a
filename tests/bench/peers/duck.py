"""The questions in DuckDB, on Parquet over HTTP."""

from datetime import UTC, datetime

import duckdb
from fsspec.implementations.http import HTTPFileSystem

TABLES = ("in_flat", "out_flat", "in_ranks", "out_ranks", "by_key", "by_rank")
ROW = "host, rank, in_degree, out_degree"
SETTINGS = {
    # DuckDB waits for each request in a thread, so its guide advises more threads than cores for remote files.
    "threads": 32,
    "parquet_metadata_cache": True,
    "enable_external_file_cache": False,
    "prefetch_all_parquet_files": True,
    "preserve_insertion_order": False,
    # It would read the other columns of a page in a second round.
    "late_materialization_max_rows": 0,
}


def key(host):
    return "'" + ".".join(host.split(".")[::-1]) + "'"


class PlainRanges(HTTPFileSystem):
    """As httpfs does with its metadata cache: one request for each read, and none to open a known file."""

    protocol = "http"

    def __init__(self):
        super().__init__()
        self._known = {}

    async def _info(self, url, **options):
        if url not in self._known:
            self._known[url] = await super()._info(url, **options)
        return self._known[url]

    async def _exists(self, url, **options):
        return await self._isfile(url)

    async def _isfile(self, url, **options):
        return (await self._info(url))["type"] == "file"

    async def _isdir(self, url):
        return False

    def modified(self, url):
        """DuckDB trusts a cached footer only if its file is not new. These do not change while it runs."""
        return datetime(2020, 1, 1, tzinfo=UTC)

    def _open(self, url, mode="rb", **options):
        return super()._open(url, mode, cache_type="none")


class Questions:
    def __init__(self, url):
        self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
        try:
            self._rows("LOAD httpfs; SET enable_http_metadata_cache = true")
            self.transport = "httpfs"
        except duckdb.IOException:
            self._database.register_filesystem(PlainRanges())
            self.transport = "fsspec's HTTP file system, as httpfs is not installed"
        for name, value in SETTINGS.items():
            self._rows(f"SET {name} = {value}")
        for table in TABLES:
            self._rows(f"CREATE VIEW {table} AS FROM '{url}{table}.parquet'")
            self._rows(f"FROM {table} LIMIT 1")

    def __str__(self):
        return f"DuckDB {duckdb.__version__} through {self.transport}"

    def _rows(self, sql):
        return self._database.execute(sql).fetchall()

    def _page(self, source, order="rank"):
        return self._rows(f"SELECT {ROW} FROM {source} ORDER BY {order} LIMIT 50")

    def _lists(self, hosts):
        return f"in_flat WHERE key IN ({', '.join(map(key, hosts))})"

    def _named(self, ranks):
        found = self._rows(f"SELECT {ROW} FROM by_rank WHERE rank IN ({', '.join(map(str, [0, *ranks]))})")
        return sorted(found, key=lambda row: ranks.index(row[1]))

    def inbound(self, host):
        return self._page(f"in_flat WHERE key = {key(host)}")

    def outbound(self, host):
        return self._page(f"out_flat WHERE key = {key(host)}")

    def filtered(self, host, suffix):
        return self._page(f"in_flat WHERE key = {key(host)} AND ends_with(host, '.{suffix}')")

    def subdomains(self, host):
        low, high = key(host), key(host)[:-1] + "/'"
        joined = f"key >= {low} AND key < {high} AND (key = {low} OR starts_with(key, {low} || '.'))"
        return self._page(f"in_flat WHERE {joined} AND NOT ends_with('.' || host, '.{host}') GROUP BY ALL")

    def mutual(self, host):
        both = f"FROM in_flat WHERE key = {key(host)} UNION ALL FROM out_flat WHERE key = {key(host)}"
        return self._page(f"({both}) GROUP BY ALL HAVING count(*) = 2")

    def shared(self, *hosts):
        return self._page(f"{self._lists(hosts)} GROUP BY ALL HAVING count(*) = {len(hosts)}")

    def gap(self, host, *rivals):
        groups = f"{self._lists([host, *rivals])} AND host != '{host}' GROUP BY {ROW}"
        return self._page(f"{groups} HAVING NOT bool_or(key = {key(host)})", "count(*) DESC, rank")

    def links_to(self, source, target):
        return bool(self._rows(f"SELECT 1 FROM out_flat WHERE key = {key(source)} AND host = '{target}'"))

    def top(self):
        return self._page("by_rank WHERE rank <= 50")

    def lookup(self, *hosts):
        found = {
            row[0]: row for row in self._rows(f"SELECT {ROW} FROM by_key WHERE key IN ({','.join(map(key, hosts))})")
        }
        return [found[host] for host in hosts]

    def _followed(self, side, ranks):
        """The links of the hosts that a query gives. A short list is written out, which lets DuckDB skip row groups."""
        few = [str(rank) for (rank,) in self._rows(f"{ranks} LIMIT 101")]
        return f"{side}_ranks WHERE near IN ({', '.join(['0', *few]) if len(few) <= 100 else ranks})"

    def _load_linkers(self, host):
        """Gives the host's rank. It comes in the same round."""
        itself = f"SELECT rank, true AS itself FROM by_key WHERE key = {key(host)}"
        linkers = f"SELECT rank, false FROM in_flat WHERE key = {key(host)}"
        self._rows(f"CREATE OR REPLACE TEMP TABLE found AS {itself} UNION ALL {linkers}")
        return self._rows("SELECT rank FROM found WHERE itself")[0][0], "SELECT rank FROM found WHERE NOT itself"

    def two_hops(self, host):
        rank, linkers = self._load_linkers(host)
        # No host after the 50th linker can be on the first page.
        last = self._rows(f"{linkers} ORDER BY rank OFFSET 49 LIMIT 1")
        further = f"SELECT far FROM {self._followed('in', linkers)} AND far != {rank}"
        further += f" AND far < {last[0][0]}" if last else ""
        return self._named([rank for (rank,) in self._rows(f"{linkers} UNION {further} ORDER BY rank LIMIT 50")])

    def similar(self, host):
        rank, linkers = self._load_linkers(host)
        ((count,),) = self._rows(f"SELECT count(*) FROM ({linkers})")
        common = (
            f"SELECT far AS rank, count(*) AS n FROM {self._followed('out', linkers)} AND far != {rank} GROUP BY far"
        )
        return self._page(
            f"by_rank JOIN ({common}) USING (rank)", f"round(n / sqrt({count}.0 * in_degree), 6) DESC, rank"
        )

    def path(self, source, target):
        """Breadth first from both ends, going on from the smaller frontier."""
        starts = [
            f"SELECT '{side}' AS side, rank, 0 AS depth, NULL::INT AS parent FROM by_key WHERE key = {key(host)}"
            f" UNION ALL SELECT '{side}', rank, 1, NULL FROM {side}_flat WHERE key = {key(host)}"
            for side, host in (("out", source), ("in", target))
        ]
        self._rows(f"CREATE OR REPLACE TEMP TABLE seen AS {' UNION ALL '.join(starts)}")
        self._rows(
            "UPDATE seen SET parent = (SELECT rank FROM seen e WHERE e.side = seen.side AND depth = 0) WHERE depth = 1"
        )
        meeting = "SELECT rank FROM seen GROUP BY rank HAVING count(*) = 2 ORDER BY sum(depth), rank LIMIT 1"
        depths = {"out": 1, "in": 1}
        while not (met := self._rows(meeting)):
            frontiers = {
                side: f"SELECT rank FROM seen WHERE side = '{side}' AND depth = {depths[side]}" for side in depths
            }
            size, side = min(
                (self._rows(f"SELECT count(*) FROM ({sql})")[0][0], side) for side, sql in frontiers.items()
            )
            if not size:
                return []
            depths[side] += 1
            self._rows(
                f"INSERT INTO seen SELECT '{side}', far, {depths[side]}, min(near)"
                f" FROM {self._followed(side, frontiers[side])}"
                f" AND far NOT IN (SELECT rank FROM seen WHERE side = '{side}') GROUP BY far"
            )
        return self._named(self._way_back("out", met[0][0])[::-1] + self._way_back("in", met[0][0])[1:])

    def _way_back(self, side, rank):
        ((parent,),) = self._rows(f"SELECT parent FROM seen WHERE side = '{side}' AND rank = {rank}")
        return [rank, *(self._way_back(side, parent) if parent else [])]

    def export(self, host, path):
        self._rows("SET preserve_insertion_order = true")
        self._rows(f"COPY (SELECT {ROW} FROM in_flat WHERE key = {key(host)}) TO '{path}' (FORMAT csv)")
        self._rows("SET preserve_insertion_order = false")
