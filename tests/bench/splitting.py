"""--split-by month against its target: twice one build of the same rows, plus a tiny build for each period."""

import argparse
import resource
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bench.running import heading, measure, remove, row, scratch_folder
from support.graphs import command
from wholinks_build import build_site


def write_table(path, rows, periods, with_pages):
    """Each row has a day in one of the months. There is a host for every 16 rows, and a few get most links."""
    chance, hosts = np.random.default_rng(1), max(rows // 16, 10)
    names = pa.array([f"www.site{number}.{('com', 'org')[number % 2]}" for number in range(hosts)])
    days = pa.array([f"{2015 + month // 12}-{month % 12 + 1:02}-{day}" for month in range(periods) for day in (11, 22)])
    columns = {
        "source": names.take(chance.integers(hosts // 4, size=rows)),
        "target": names.take((hosts * chance.random(rows) ** 4).astype(int)),
        "date": days.take(chance.integers(len(days), size=rows)),
    }
    if with_pages:
        for end, pages in (("source", 1000), ("target", 10)):
            paths = pa.array(chance.integers(pages, size=rows)).cast(pa.string())
            columns[end] = pc.binary_join_element_wise("https:/", columns[end], paths, "/")
        columns["anchor"] = names.take(chance.integers(hosts, size=rows))
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def build(source, site, *flags):
    """Seconds, seconds of CPU and the peak of memory."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = measure(command("build", source, "-o", site, *flags))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    remove(site)
    return cost.seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, cost.memory


def tiny_build(source, site, evidence):
    """In this process, so that starting Python is not allowed for once a period. The best of three."""
    costs = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        build_site(source, site, evidence=evidence)
        costs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        remove(site)
    return min(costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=5e6, help="a tenth as many with evidence")
    parser.add_argument("--periods", type=int, default=60)
    parser.add_argument("--memory", default="500MB")
    parser.add_argument("--folder")
    options = parser.parse_args()
    heading("rows", "clock", "one build", "tiny build", "allowed", "split", "of allowed", "peak MB")
    with scratch_folder(options.folder) as folder:
        for evidence, rows in ((False, int(options.rows)), (True, int(options.rows / 10))):
            flags, site = ["--memory", options.memory, *["--evidence"] * evidence], folder / "site"
            tiny = tiny_build(write_table(folder / "tiny.csv", 20, 1, evidence), site, evidence)
            source = write_table(folder / "rows.csv", rows, options.periods, evidence)
            whole, split = build(source, site, *flags), build(source, site, *flags, "--split-by", "month")
            for at, clock in enumerate(("wall", "CPU")):
                allowed = 2 * whole[at] + options.periods * tiny[at]
                seconds = (f"{each:.2f}" for each in (whole[at], tiny[at], allowed, split[at], split[at] / allowed))
                row(f"{rows:,}{' with evidence' * evidence}", clock, *seconds, split[2] // 10**6)


if __name__ == "__main__":
    main()
