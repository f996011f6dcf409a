"""Work on a whole site, each kind beside its peer.

`export` to TSV is set against DuckDB joining names to links, from sorted Parquet and in any order. `verify`, and a
build from the site, are set against the build from the release. Each is a process of its own on all cores, start-up
included.
"""

import argparse
import filecmp
import os
import sys
from pathlib import Path
from statistics import median_low

from bench.build import DUCKDB, OUTPUT, PARQUET, PLAIN_TEXT, RELEASE
from bench.generator import Release
from bench.running import measure, print_table, remove, scratch_folder
from support.graphs import command

# A release has its names reversed. Turning them is no part of DuckDB's time.
AS_WRITTEN = "UPDATE hosts SET name = array_to_string(list_reverse(string_split(name, '.')), '.');"
JOIN = """
COPY (
    SELECT a.name, b.name FROM '{parquet}/out.parquet'
    JOIN '{parquet}/by-rank.parquet' a ON a.rank = source JOIN '{parquet}/by-rank.parquet' b ON b.rank = target
) TO '{output}' (FORMAT csv, DELIMITER '\t', HEADER false)
"""
DIGEST = """
SELECT count(*), sum(hash(replace(s, '//', ''), replace(t, '//', '')))
FROM read_csv('{path}', columns = {{s: 'TEXT', t: 'TEXT'}}, header = false, {plain})
"""
# The work, what it is set against, and the ratio that it should reach.
PAIRS = (
    ("export", "DuckDB's join", 2),
    ("verify", "build from the release", 2),
    ("build from the site", "build from the release", 1),
)


def duckdb_command(script, folder):
    return [sys.executable, "-c", DUCKDB, script, folder / "spill"]


def prepare(folder, size, seed):
    """A release and its Parquet, made once for a scratch folder. Returns the number of links."""
    if not (count := folder / "count").exists():
        (folder / "parquet").mkdir(parents=True, exist_ok=True)
        links = Release(size // 16, size, seed).write(folder / "release", 24)
        script = (RELEASE + AS_WRITTEN + OUTPUT).format(
            source=folder / "release", output=folder / "parquet", plain=PLAIN_TEXT, parquet=PARQUET
        )
        measure(duckdb_command(script, folder))
        count.write_text(str(links))
    return int(count.read_text())


def time_all(folder, links, runs):
    site, copy, ours, theirs = (folder / name for name in ("site", "copy", "ours.tsv", "theirs.tsv"))
    commands = {
        "build from the release": command("build", folder / "release", "-o", site, "--level", "host"),
        "build from the site": command("build", site, "-o", copy),
        "verify": command("verify", site),
        "export": command("export", site, "-o", ours),
        "DuckDB's join": duckdb_command(JOIN.format(parquet=folder / "parquet", output=theirs), folder),
    }

    def clear():
        remove(site, copy)
        for path in (ours, theirs):
            path.unlink(missing_ok=True)

    costs = {name: [] for name in commands}
    for _ in range(runs):
        clear()
        for name, arguments in commands.items():
            os.sync()  # None pays for what the one before has written.
            costs[name].append(measure(arguments))
    check(site, copy, ours, theirs, links)
    clear()
    return {name: median_low(each) for name, each in costs.items()}


def check(site, copy, ours, theirs, links):
    import duckdb

    one, other = (duckdb.sql(DIGEST.format(path=path, plain=PLAIN_TEXT)).fetchall()[0] for path in (ours, theirs))
    assert one == other
    assert one[0] == links
    for path in site.glob("data/*/*/*"):
        assert filecmp.cmp(path, copy / path.relative_to(site), shallow=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=float, default=34e6)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scratch", type=Path, help="keeps the generated sources there")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as scratch:
        # The first run of an install compiles its kernels.
        time_all(scratch / "bulk-tiny", prepare(scratch / "bulk-tiny", 300_000, options.seed), 1)
        folder = scratch / f"bulk-{options.links:.0f}-{options.seed}"
        links = prepare(folder, int(options.links), options.seed)
        costs = time_all(folder, links, options.runs)
    rows = [
        [
            name,
            f"{costs[name].seconds:.2f}",
            f"{peer}, {costs[peer].seconds:.2f}",
            f"**{costs[peer].seconds / costs[name].seconds:.2f}x**",
            f"{target}x",
            f"{costs[name].memory / 1e6:,.0f} / {costs[peer].memory / 1e6:,.0f}",
        ]
        for name, peer, target in PAIRS
    ]
    print_table([f"{links:,} links", "Seconds", "Against", "Ratio", "Target", "Peak MB, ours / its"], *rows)


if __name__ == "__main__":
    main()
