"""Evidence: size and build time against DuckDB's sorted Parquet, what questions read, and the cost in archives."""

import argparse
import os
import sys
from dataclasses import replace

import duckdb

import wholinks
from bench import archives
from bench.backlink_export import TARGETS, write_export
from bench.running import heading, measure, remove, row, scratch_folder, size_of
from support.graphs import command
from wholinks.fetch.query import ready
from wholinks.format.layout import TABLES
from wholinks_build import build_site
from wholinks_build.work.sizes import parse_size

LISTED_ROWS = """
    COPY (
        FROM read_parquet($rows) QUALIFY row_number() OVER (PARTITION BY target, linker ORDER BY source_url) <= 1000
        ORDER BY target, linker, source_url
    ) TO $output (FORMAT parquet, COMPRESSION zstd)"""


def evidence_bytes(site):
    streams = [graph["streams"] for graph in wholinks.open(site).info()["graphs"]]
    return sum(each.get(name, 0) for each in streams for name in (*TABLES, "tables", "offsets"))


def build_export(folder, export, options):
    """Each side's best of some turns."""
    parquet, memory = folder / "rows.parquet", parse_size(options.memory)
    code = (
        f"import bench.backlink_export as b; b.write_with_duckdb(*{(str(export), str(parquet), options.jobs, memory)})"
    )
    costs = {"duckdb": [], "host": [], "both": []}
    for _ in range(options.runs):
        costs["duckdb"].append(measure([sys.executable, "-c", code]))
        for level in ("host", "both"):
            remove(folder / level)
            limits = "--memory", options.memory, "--jobs", options.jobs
            costs[level].append(
                measure(command("build", export, "-o", folder / level, "--evidence", "--level", level, *limits))
            )
    duckdb.execute(LISTED_ROWS, {"rows": str(parquet), "output": str(listed := folder / "listed.parquet")})
    peer = min(costs["duckdb"])
    print(wholinks.open(folder / "host").info()["graphs"][0]["evidence"], f"in {size_of(export) / 1e9:.1f} GB\n")
    heading("", "seconds", "speed", "peak MB", "MB", "of Parquet", "of Parquet, where no list is shortened")
    row("DuckDB", f"{peer.seconds:.1f}", "", peer.memory // 10**6, f"{size_of(parquet) / 1e6:.1f}", "", "")
    for level in ("host", "both"):
        cost, size = min(costs[level]), evidence_bytes(folder / level)
        remove(unshortened := folder / "unshortened")
        build_site(listed, unshortened, evidence=True, level=level, columns=("source_url", "target_url"))
        shares = f"{size / size_of(parquet):.2f}", f"{evidence_bytes(unshortened) / size_of(listed):.2f}"
        speed = f"{peer.seconds / cost.seconds:.2f}x"
        row(f"--level {level}", f"{cost.seconds:.1f}", speed, cost.memory // 10**6, f"{size / 1e6:.1f}", *shares)
    print()


def read_questions(site):
    """The worst of both levels. Each follows the first page, as in a visit."""
    worst = {}
    for level in ("host", "domain"):
        linkers = wholinks.open(site).inbound(TARGETS[0], level=level, limit=50).rows.hosts
        asked = [("in", {}), ("anchors", {}), ("targets", {}), *(("backlinks", {"from": host}) for host in linkers)]
        for name, options in asked:
            graph = wholinks.open(site)
            graph.ask(lambda release: ready(None))
            if name != "in":
                graph.inbound(TARGETS[0], level=level, limit=50)
            before = replace(graph.traffic)
            graph.answer(graph.question(name, TARGETS[:1], level=level, limit=50, **options))
            cost = [getattr(graph.traffic, each) - getattr(before, each) for each in ("rounds", "requests", "bytes")]
            worst[name] = list(map(max, cost, worst.get(name, cost), strict=False))
    heading("first page of", "rounds", "requests", "KB")
    for name, (rounds, requests, size) in worst.items():
        row(name, rounds, requests, round(size / 1000))
    print()


def build_archives(folder, size, options):
    if not (crawl := folder / f"crawl-{size}").exists():
        crawl.mkdir()
        archives.write_input(crawl, size, 8)
    seconds = {(): [], ("--evidence",): []}
    for _ in range(options.runs):
        for flags, times in seconds.items():
            remove(site := folder / "archive", cache := folder / "cache")
            times.append(
                measure(command("build", crawl, "-o", site, "--cache", cache, "--jobs", options.jobs, *flags)).seconds
            )
    without, with_evidence = map(min, seconds.values())
    heading("archives", "seconds", "with evidence", "times as long")
    row(f"{size / 1e9:.1f} GB", f"{without:.1f}", f"{with_evidence:.1f}", f"{with_evidence / without:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--export", type=parse_size, default="1GB")
    parser.add_argument("--archives", type=parse_size, default="1GB", help="before compression")
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", help="keeps the inputs for another run")
    options = parser.parse_args()
    with scratch_folder(options.folder) as folder:
        if not (export := folder / f"export-{options.export}.csv").exists():
            write_export(export, options.export)
        build_export(folder, export, options)
        read_questions(folder / "both")
        build_archives(folder, options.archives, options)


if __name__ == "__main__":
    main()
