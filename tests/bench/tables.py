"""A crawler's export to distinct host pairs, against DuckDB on the same cores.

Each side runs in a process of its own, start-up included. `--kind pairs` reads a list of bare name pairs instead.
"""

import argparse
import gzip
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORDS = [
    "alder",
    "birch",
    "cedar",
    "damson",
    "elder",
    "fir",
    "guelder",
    "hazel",
    "ivy",
    "juniper",
    "larch",
    "maple",
    "oak",
    "pine",
    "rowan",
    "spruce",
]


def host_names(generator, count):
    pick = generator.choice
    return [f"{pick(['www.', '', 'blog.'])}{pick(WORDS)}{n}.{pick(['com', 'org', 'de'])}" for n in range(count)]


def popular(generator, names):
    return names[int(len(names) * generator.random() ** 3)]


def url_path(generator):
    return f"/{'/'.join(generator.choices(WORDS, k=3))}-{generator.randrange(10**5)}"


def export_pages(generator, hosts):
    """Screaming Frog's outlinks: every cell quoted, most links within a host, a few anchors of two lines."""
    yield '"Type","Source","Destination","Size (Bytes)","Alt Text","Anchor","Status Code","Follow","Target","Rel"\n'
    paths = [url_path(generator) for _ in range(10_000)]
    anchors = [" ".join(generator.choices(WORDS, k=3)) for _ in range(1000)] + ['see ""this"",\nand that', "Größe"]
    while True:
        host = generator.choice(hosts)
        page = f"https://{host}{generator.choice(paths)}"
        yield "".join(
            f'"Hyperlink","{page}","https://{host if generator.random() < 0.7 else popular(generator, hosts)}{path}",'
            f'"{len(path) * 997}","","{anchor}","200","true","_blank","noopener"\n'
            for path, anchor in zip(generator.choices(paths, k=40), generator.choices(anchors, k=40), strict=True)
        )


def pair_pages(generator, hosts):
    while True:
        host = generator.choice(hosts)
        yield "".join(f"{host}\t{popular(generator, hosts)}\n" for _ in range(16))


def write_input(path, kind, size):
    generator = random.Random(1)
    hosts = host_names(generator, max(100, size // (5000 if kind == "export" else 600)))
    with gzip.open(path, "wt", 1, "utf-8") if path.suffix == ".gz" else path.open("w", encoding="utf-8") as file:
        for text in (export_pages if kind == "export" else pair_pages)(generator, hosts):
            if (size := size - file.write(text)) < 0:
                return


def read_with_wholinks(path, jobs, memory):
    """The number of distinct links. Parts number their names apart, so those are merged first."""
    import numpy as np

    from wholinks_build.csr.name_table import NameTable
    from wholinks_build.sources.files import read_files
    from wholinks_build.sources.options import SourceOptions
    from wholinks_build.sources.tables.interner import Interner
    from wholinks_build.sources.tables.table import PADDING, Cells
    from wholinks_build.work.workers import start_workers

    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, start_workers(memory, jobs) as workers:
        (folder := Path(scratch, "parts")).mkdir()
        graph = read_files([path], SourceOptions(), workers, folder, Path(scratch, "cache"))
        merged, keys = Interner(), []
        for part in graph.parts:
            names = NameTable.open(part.names[0])
            text, offsets = np.frombuffer(names.text.tobytes() + PADDING, np.uint8), names.offsets.copy()
            ids = merged.add(Cells(text, offsets[:-1], offsets[1:])).astype(np.uint64)
            keys += [ids[sources] << 32 | ids[targets] for sources, targets in part.links[0].batches(1 << 20)]
        keys = np.concatenate(keys)
        keys.sort()
        return 1 + int(np.count_nonzero(keys[1:] != keys[:-1]))


def read_with_duckdb(path, kind, jobs, memory):
    import duckdb

    database = duckdb.connect(config={"threads": jobs, "memory_limit": f"{memory}B", "preserve_insertion_order": False})
    if kind == "export":
        # Cutting at slashes is far less than the name rule, and the quickest way that is right for this file.
        rows = """SELECT lower(split_part(Source, '/', 3)) AS a, lower(split_part(Destination, '/', 3)) AS b
                  FROM read_csv(?, header = true, delim = ',', quote = '"', escape = '"', all_varchar = true)"""
    else:
        rows = "SELECT * FROM read_csv(?, header = false, delim = '\t', columns = {'a': 'TEXT', 'b': 'TEXT'})"
    query = f"SELECT count(*) FROM (SELECT DISTINCT a, b FROM ({rows}) WHERE a <> b)"
    return database.execute(query, [str(path)]).fetchone()[0]


def report(links):
    """What a side prints: its answer, and the peak memory of itself and of its largest child."""
    unit = 1 if sys.platform == "darwin" else 1024
    peaks = [unit * resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    print(json.dumps([links, *peaks]))


def compare(module, sides, path, size, runs):
    """Runs the sides in turn. A first round, not counted, compiles bytecode and kernels and warms the page cache."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(path.with_name("bytecode"))}
    results = {side: [] for side in sides}
    for _ in range(runs + 1):
        for side in sides:
            start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
            command = [sys.executable, "-m", module, *sys.argv[1:], "--side", side, "--input", str(path)]
            output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout
            seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
            results[side].append((seconds, sum(after[:2]) - sum(before[:2]), *json.loads(output)))
    medians = {side: sorted(found[1:])[runs // 2] for side, found in results.items()}
    assert len({median[2] for median in medians.values()}) == 1, f"The sides disagree: {medians}"
    print("| reader | seconds | CPU seconds | MB/s | time against wholinks | peak MB | largest child, MB | links |")
    print("|---|---|---|---|---|---|---|---|")
    for side, (seconds, cpu, links, peak, child) in medians.items():
        ratio = seconds / medians["wholinks"][0]
        print(
            f"| {side} | {seconds:.2f} | {cpu:.2f} | {size / 1e6 / seconds:.0f} | {ratio:.2f}x "
            f"| {peak / 1e6:.0f} | {child / 1e6:.0f} | {links:,} |"
        )


def argument_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--megabytes", type=int, default=1000, help="the input's size before compression")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--memory", type=lambda text: int(text) * 10**6, default="1000", help="in MB")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    parser.add_argument("--input", type=Path, help=argparse.SUPPRESS)
    return parser


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--kind", choices=["export", "pairs"], default="export")
    parser.add_argument("--gzip", action="store_true")
    options = parser.parse_args()
    if options.side == "wholinks":
        report(read_with_wholinks(options.input, options.jobs, options.memory))
    elif options.side:
        report(read_with_duckdb(options.input, options.kind, options.jobs, options.memory))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "links.csv.gz" if options.gzip else "links.csv")
            write_input(path, options.kind, options.megabytes * 10**6)
            compare("bench.tables", ["wholinks", "DuckDB"], path, options.megabytes * 10**6, options.runs)


if __name__ == "__main__":
    main()
