"""The questions in DuckDB, on two layouts of sorted Parquet over HTTP."""

import threading
from datetime import UTC, datetime

import duckdb
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFile, HTTPFileSystem

ROW = "host, rank, in_degree, out_degree"
SETTINGS = {
    # DuckDB waits for each request in a thread, so its guide advises more threads than cores for remote files.
    "threads": 64,
    "parquet_metadata_cache": True,
    "enable_external_file_cache": False,
    "prefetch_all_parquet_files": True,
    "preserve_insertion_order": False,
    # It would read the other columns of a page in a second round.
    "late_materialization_max_rows": 0,
}


def key(host):
    return "'" + ".".join(host.split(".")[::-1]) + "'"


def listed(values):
    return f"({', '.join(map(str, values)) or 'NULL'})"


def joined_keys(host):
    low, high = key(host), key(host)[:-1] + "/'"
    return f"key >= {low} AND key < {high} AND (key = {low} OR starts_with(key, {low} || '.'))"


class SharedFile(HTTPFile):
    """DuckDB seeks and reads one file from many threads, so each needs a position of its own."""

    def __init__(self, *given, **options):
        self._thread = threading.local()
        super().__init__(*given, **options)

    @property
    def loc(self):
        return getattr(self._thread, "loc", 0)

    @loc.setter
    def loc(self, place):
        self._thread.loc = place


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
        session = sync(self.loop, self.set_session)
        return SharedFile(self, url, session, mode=mode, cache_type="none", size=self.size(url), loop=self.loop)


class Normalised:
    """Links as pairs of ranks, sorted both ways, and the hosts sorted by name and by rank."""

    tables = ("in_ranks", "out_ranks", "by_key", "by_rank")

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
        for table in self.tables:
            self._rows(f"CREATE VIEW {table} AS FROM '{url}{table}.parquet'")
            self._rows(f"FROM {table} LIMIT 1")

    def __str__(self):
        return f"DuckDB {duckdb.__version__} through {self.transport}"

    def _rows(self, sql):
        return self._database.execute(sql).fetchall()

    def _page(self, source, order="rank"):
        return self._rows(f"SELECT {ROW} FROM {source} ORDER BY {order} LIMIT 50")

    def _named(self, ranks):
        found = self._rows(f"SELECT {ROW} FROM by_rank WHERE rank IN {listed(ranks)}") if ranks else []
        return sorted(found, key=lambda row: ranks.index(row[1]))

    def _ranks(self, *hosts):
        return [row[1] for row in self.lookup(*hosts)]

    def _far_page(self, source, order="far"):
        return self._named([rank for (rank,) in self._rows(f"SELECT far FROM {source} ORDER BY {order} LIMIT 50")])

    def _list(self, side, host):
        return f"{side}_ranks WHERE near = {self._ranks(host)[0]}"

    def _linkers(self, host):
        return f"by_rank WHERE rank IN (SELECT far FROM {self._list('in', host)})"

    def inbound(self, host):
        return self._far_page(self._list("in", host))

    def outbound(self, host):
        return self._far_page(self._list("out", host))

    def filtered(self, host, suffix):
        return self._page(f"{self._linkers(host)} AND ends_with(host, '.{suffix}')")

    def subdomains(self, host):
        ranks = listed(rank for (rank,) in self._rows(f"SELECT rank FROM by_key WHERE {joined_keys(host)}"))
        return self._far_page(f"in_ranks WHERE near IN {ranks} AND far NOT IN {ranks} GROUP BY far")

    def mutual(self, host):
        (rank,) = self._ranks(host)
        both = f"FROM in_ranks WHERE near = {rank} UNION ALL FROM out_ranks WHERE near = {rank}"
        return self._far_page(f"({both}) GROUP BY far HAVING count(*) = 2")

    def shared(self, *hosts):
        lists = f"in_ranks WHERE near IN {listed(self._ranks(*hosts))}"
        return self._far_page(f"{lists} GROUP BY far HAVING count(*) = {len(hosts)}")

    def gap(self, *hosts):
        ranks = self._ranks(*hosts)
        groups = f"in_ranks WHERE near IN {listed(ranks)} AND far != {ranks[0]} GROUP BY far"
        return self._far_page(f"{groups} HAVING NOT bool_or(near = {ranks[0]})", "count(*) DESC, far")

    def links_to(self, source, target):
        near, far = self._ranks(source, target)
        return bool(self._rows(f"SELECT 1 FROM out_ranks WHERE near = {near} AND far = {far}"))

    def top(self):
        return self._page("by_rank WHERE rank <= 50")

    def lookup(self, *hosts):
        found = {row[0]: row for row in self._rows(f"SELECT {ROW} FROM by_key WHERE key IN {listed(map(key, hosts))}")}
        return [found[host] for host in hosts]

    def _followed(self, side, ranks):
        """The links of the hosts that a query gives. A short list is written out, so that row groups are skipped."""
        few = [rank for (rank,) in self._rows(f"{ranks} LIMIT 101")]
        return f"{side}_ranks WHERE near IN {listed(few if len(few) <= 100 else [ranks])}"

    def _surroundings(self, **ends):
        """Queries for the side, rank and depth of each host, at depth 0, and of its neighbours on that side."""
        for side, rank in zip(ends, self._ranks(*ends.values()), strict=True):
            yield f"SELECT '{side}', {rank}, 0"
            yield f"SELECT '{side}', far, 1 FROM {side}_ranks WHERE near = {rank}"

    def _begin_walk(self, **ends):
        self._rows("CREATE OR REPLACE TEMP TABLE seen (side TEXT, rank INT, depth INT, parent INT)")
        self._rows(f"INSERT INTO seen (side, rank, depth) {' UNION ALL '.join(self._surroundings(**ends))}")

    def _load_linkers(self, host):
        """Gives the host's rank, and a query for those of its linkers."""
        self._begin_walk(**{"in": host})
        return self._rows("SELECT rank FROM seen WHERE depth = 0")[0][0], "SELECT rank FROM seen WHERE depth = 1"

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
            f"by_rank JOIN ({common} HAVING n > 1) USING (rank)",
            f"round(n / sqrt({count}.0 * in_degree), 6) DESC, rank",
        )

    def path(self, source, target):
        """Breadth first from both ends, going on from the smaller frontier."""
        self._begin_walk(**{"out": source, "in": target})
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
        self._rows(f"COPY (SELECT {ROW} FROM {self._linkers(host)} ORDER BY rank) TO '{path}' (FORMAT csv)")

    def _linkers_of_many(self, hosts):
        subjects = f"(SELECT host AS subject, rank AS near FROM by_key WHERE key IN {listed(map(key, hosts))})"
        return f"{subjects} JOIN in_ranks USING (near) JOIN by_rank ON far = rank"

    def inbound_many(self, *hosts):
        return self._rows(f"SELECT subject, {ROW} FROM {self._linkers_of_many(hosts)}")


class Flat(Normalised):
    """Also each link with its neighbour's whole row, sorted both ways by name. Most questions then take one round."""

    tables = (*Normalised.tables, "in_flat", "out_flat")

    def _lists(self, hosts):
        return f"in_flat WHERE key IN {listed(map(key, hosts))}"

    def _linkers(self, host):
        return f"in_flat WHERE key = {key(host)}"

    def _linkers_of_many(self, hosts):
        subject = "array_to_string(list_reverse(string_split(key, '.')), '.')"
        return f"(SELECT *, {subject} AS subject FROM {self._lists(hosts)})"

    def inbound(self, host):
        return self._page(self._linkers(host))

    def outbound(self, host):
        return self._page(f"out_flat WHERE key = {key(host)}")

    def subdomains(self, host):
        return self._page(f"in_flat WHERE {joined_keys(host)} AND NOT ends_with('.' || host, '.{host}') GROUP BY ALL")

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

    def _surroundings(self, **ends):
        for side, host in ends.items():
            yield f"SELECT '{side}', rank, 0 FROM by_key WHERE key = {key(host)}"
            yield f"SELECT '{side}', rank, 1 FROM {side}_flat WHERE key = {key(host)}"
