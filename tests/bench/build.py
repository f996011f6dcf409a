"""A release, or a plain list of names, to a site: against DuckDB making ranked, sorted Parquet in both directions.

Each side is a process of its own on all cores, start-up included. DuckDB may use all the memory it likes.
"""

import argparse
import sys
from pathlib import Path
from statistics import median_low

from bench.generator import Release
from bench.running import heading, measure, remove, row, scratch_folder, size_of
from support.graphs import command

PLAIN_TEXT = "delim = '\t', quote = '', escape = '', auto_detect = false"
RELEASE = """
CREATE TABLE hosts AS
SELECT id, name, rank
FROM read_csv('{source}/host/vertices/*.gz', columns = {{id: 'UINTEGER', name: 'TEXT'}}, header = false, {plain}) v
JOIN read_csv('{source}/host/*-ranks.txt.gz', header = true, {plain},
    columns = {{rank: 'UINTEGER', value: 'TEXT', other: 'TEXT', its_value: 'TEXT', name: 'TEXT'}}) r USING (name);
CREATE TABLE links AS
SELECT a.rank AS source, b.rank AS target
FROM read_csv('{source}/host/edges/*.gz', columns = {{s: 'UINTEGER', t: 'UINTEGER'}}, header = false, {plain}) v
JOIN hosts a ON a.id = s JOIN hosts b ON b.id = t;
"""
NAMES = """
CREATE TABLE pairs AS
SELECT DISTINCT s, t
FROM read_csv('{source}', columns = {{s: 'TEXT', t: 'TEXT'}}, header = false, {plain}) WHERE s <> t;
CREATE TABLE hosts AS
SELECT name, CAST(row_number() OVER (ORDER BY sum(linkers) DESC, name) AS UINTEGER) AS rank
FROM (SELECT t AS name, count(*) AS linkers FROM pairs GROUP BY t UNION ALL SELECT DISTINCT s, 0 FROM pairs)
GROUP BY name;
CREATE TABLE links AS
SELECT a.rank AS source, b.rank AS target FROM pairs JOIN hosts a ON a.name = s JOIN hosts b ON b.name = t;
DROP TABLE pairs;
"""
OUTPUT = """
COPY (SELECT name, rank FROM hosts ORDER BY name) TO '{output}/by-name.parquet' ({parquet});
COPY (SELECT rank, name FROM hosts ORDER BY rank) TO '{output}/by-rank.parquet' ({parquet});
COPY (SELECT target, source FROM links ORDER BY target, source) TO '{output}/in.parquet' ({parquet});
COPY (SELECT source, target FROM links ORDER BY source, target) TO '{output}/out.parquet' ({parquet});
"""
PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2"
DUCKDB = "import sys, duckdb; duckdb.connect(config={'temp_directory': sys.argv[2]}).execute(sys.argv[1])"


def compare(label, source, links, folder, runs):
    site, parquet, is_release = folder / "site", folder / "parquet", source.is_dir()
    script = ((RELEASE if is_release else NAMES) + OUTPUT).format(
        source=source, output=parquet, plain=PLAIN_TEXT, parquet=PARQUET
    )
    ours = command("build", source, "-o", site, "--level", "host", *(() if is_release else ("--rank-by", "indegree")))
    costs = []
    for _ in range(runs):
        remove(site, parquet)
        parquet.mkdir()
        costs.append((measure(ours), measure([sys.executable, "-c", DUCKDB, script, folder / "spill"])))
    check(site, parquet, links)
    one, other = map(median_low, zip(*costs, strict=True))
    ratio, each = other.seconds / one.seconds, one.seconds / links
    sizes = f"{size_of(site / 'data') / 1e6:,.0f} / {size_of(parquet) / 1e6:,.0f}"
    memories = f"{one.memory / 1e6:,.0f} / {other.memory / 1e6:,.0f}"
    row(
        label,
        f"{links:,}",
        f"{one.seconds:.2f}",
        f"{other.seconds:.2f}",
        f"**{ratio:.2f}x**",
        f"{each * 1e9:.0f}",
        memories,
        sizes,
    )
    remove(site, parquet)


def check(site, parquet, links):
    import duckdb

    import wholinks

    graph = wholinks.open(site)
    ((theirs,),) = duckdb.sql(f"SELECT count(*) FROM '{parquet}/out.parquet'").fetchall()
    assert graph.info()["links"] == theirs == links
    best = duckdb.sql(f"SELECT count(*) FROM '{parquet}/in.parquet' WHERE target = 1").fetchall()[0][0]
    assert graph.top(limit=1).results[0].in_degree == best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=float, nargs="*", default=[32e6, 320e6], help="of each release")
    parser.add_argument("--names", type=float, nargs="*", default=[32e6], help="links of each list of names")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scratch", type=Path, help="keeps the generated sources there")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as folder:
        # The first build of an install compiles its kernels.
        tiny = Release(20_000, 300_000)
        tiny.write(folder / "tiny")
        tiny.write_names(folder / "tiny.tsv")
        for source in ("tiny", "tiny.tsv"):
            measure(
                command(
                    "build", folder / source, "-o", folder / "tiny-site", "--level", "host", "--rank-by", "indegree"
                )
            )
        measure(command("build", folder / "tiny", "-o", folder / "tiny-site", "--level", "host"))
        remove(folder / "tiny-site")
        heading("Source", "Links", "wholinks, s", "DuckDB, s", "Ratio", "ns a link", "Peak MB, ours / its", "Output MB")
        for label, size in [
            *(("release", size) for size in options.links),
            *(("names", size) for size in options.names),
        ]:
            release, source = (
                Release(int(size) // 16, int(size), options.seed),
                folder / f"{label}-{size:.0f}-{options.seed}",
            )
            count = source.with_suffix(".count")
            if not count.exists():
                count.write_text(str(release.write(source, 24) if label == "release" else release.write_names(source)))
            compare(label, source, int(count.read_text()), folder, 3 if size < 1e8 else 1)


if __name__ == "__main__":
    main()
