"""The page against sql.js-httpvfs and hyparquet: Chromium, HTTP/2, 50 ms a request, 50 Mbit/s.

The server does the throttling, and each page times itself from Enter or a click to its rows. Every answer is checked
against the generator's links. The peers do nothing before Enter, so one figure stands for their typed and pasted hosts.
"""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from bench.peers import layouts
from bench.peers.serving import HERE, serving
from bench.peers.visits import click_row, milliseconds, new_page, paste, slowed, type_in
from bench.peers.workload import PAGE, Workload, arguments, made
from bench.running import print_table, scratch_folder, size_of
from support.browser import chromium
from wholinks.errors import InputError
from wholinks_build.snapshot import pack

# The median pause between keys of someone who types 80 words a minute.
KEY_SECONDS = 0.14
# From the pointer's arrival on a link to the end of the click. We assume the first; a tap is nearer the second.
REST_SECONDS = (0.3, 0.1, 0)
SMALL_SITE = (50_000, 800_000)


class Contender(NamedTuple):
    name: str
    address: str
    """On the server, up to the host's name."""
    data: Path


class Lookup(NamedTuple):
    host: str
    linkers: list[str]
    pauses: list[float]


def install_packages(folder):
    folder.mkdir()
    shutil.copy(HERE / "package.json", folder)
    subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=folder, check=True)


def write_pages(scratch):
    """The peers' pages, bundled and minified as they would be published."""
    folder, modules = scratch / "peers", made(scratch / "npm", install_packages) / "node_modules"
    shutil.copytree(modules / "pyodide", folder / "pyodide", dirs_exist_ok=True)
    for name in ("sqlite.worker.js", "sql-wasm.wasm"):
        shutil.copy(modules / "sql.js-httpvfs/dist" / name, folder)
    (folder / "blank.html").write_text("<!doctype html><title>Blank</title>")
    for name in ("sqlite", "parquet", "pyodide"):
        (folder / f"{name}.html").write_text((HERE / "web/page.html").read_text().replace("SCRIPT", f"{name}.js"))
        options = ["--bundle", "--minify", "--format=esm", "--log-level=error", f"--outdir={folder}"]
        command = [modules / ".bin/esbuild", HERE / f"web/{name}.js", *options]
        subprocess.run(command, env={**os.environ, "NODE_PATH": str(modules)}, check=True)


def our_page(work):
    return Contender("wholinks", f"{work.folder.name}/site/index.html?host=", work.site() / "data")


def peer(work, name, page, data):
    return Contender(name, f"peers/{page}&file=/{work.folder.name}/{data.name}&host=", data)


def hyparquet(work):
    parquet = made(work.folder / "inbound.parquet", partial(layouts.inbound_parquet, work))
    return peer(work, "hyparquet", f"parquet.html?size={size_of(parquet)}", parquet)


def sqlite_peers(work, page_size):
    makers = {
        f"flat-{page_size}.sqlite": partial(layouts.flat_sqlite, work, page_size),
        f"normalised-{page_size}.sqlite": partial(layouts.normalised_sqlite, work, page_size),
    }
    with ThreadPoolExecutor(2) as pool:
        flat, normalised = pool.map(made, [work.folder / name for name in makers], makers.values())
    return [
        peer(work, "sql.js-httpvfs, normalised", f"sqlite.html?page={page_size}", normalised),
        peer(work, "sql.js-httpvfs, flat", f"sqlite.html?page={page_size}&flat", flat),
    ]


def lookups(work, each, seed):
    """One host for first visits, of middling degree where there is one, and others of all degrees."""
    chance = np.random.default_rng(seed)
    hosts = work.of_all_degrees("in", each, chance)
    others = np.setdiff1d(np.arange(work.release.hosts), hosts)
    first = int(others[np.argmin(np.abs(work.degrees["in"][others] - 2 * PAGE))])
    return [
        Lookup(name, work.named(work.neighbours(host, "in")[:PAGE]), KEY_SECONDS * chance.lognormal(0, 0.4, len(name)))
        for host, name in zip([first, *hosts], work.named([first, *hosts]), strict=True)
    ]


def clicks(work, each, seed):
    """Pairs of a list and the row to open in it: one at random that has linkers, and was not opened before."""
    chance, pairs = np.random.default_rng(seed), []
    hosts = work.of_all_degrees("in", each, chance)
    opened = set(hosts)

    def lookup(host):
        return Lookup(work.named([host])[0], work.named(work.neighbours(host, "in")[:PAGE]), [])

    for host in hosts:
        rows = [row for row in work.neighbours(host, "in")[:PAGE] if work.degrees["in"][row] and row not in opened]
        if rows:
            opened.add(row := int(chance.choice(rows)))
            pairs.append((lookup(host), lookup(row)))
    return pairs


def first_visit(browser, address, lookup, blank="about:blank", slowdown=1):
    with new_page(browser) as page:
        page.goto(blank)
        with slowed(browser, slowdown) if slowdown > 1 else nullcontext():
            page.goto(address + lookup.host, wait_until="commit", timeout=120_000)
            return milliseconds(page, lookup.linkers)


def cold(browser, server, address, lookup, repeats):
    """The median first visit, and its traffic."""
    visits = []
    for _ in range(repeats):
        server.traffic()
        visits.append((first_visit(browser, server.url + address, lookup), server.traffic()))
    return median(took for took, _ in visits), visits[-1][1]


def warm(browser, server, contender, first, others, typed=False):
    """The time, requests and bytes of each lookup, one after another in a page that has started."""
    with new_page(browser) as page:
        page.goto(server.url + contender.address + first.host, wait_until="commit")
        milliseconds(page, first.linkers)
        measured = []
        for lookup in others:
            server.traffic()
            type_in(page, lookup.host, lookup.pauses) if typed else paste(page, lookup.host)
            took, traffic = milliseconds(page, lookup.linkers), server.traffic()
            measured.append((took, traffic["requests"], traffic["bytes"]))
        return measured


def compare_lookups(browser, server, field, first, others):
    runs = [("wholinks, typed", warm(browser, server, field[0], first, others, typed=True))]
    runs += [
        (each.name + ", pasted" * (each is field[0]), warm(browser, server, each, first, others)) for each in field
    ]
    rows, ours = [], [median(took for took, _, _ in measured) for _, measured in runs[:2]]
    for name, measured in runs:
        times, requests, sizes = zip(*measured, strict=True)
        ratios = [f"{median(times) / each:.2f}x" for each in ours]
        rows.append(
            [
                name,
                f"{median(times):,.0f}",
                f"{max(times):,.0f}",
                *ratios,
                f"{median(requests):.0f}",
                f"{median(sizes) / 1000:,.0f}",
            ]
        )
    print(f"Enter to the first page of linkers: medians over {len(others)} hosts of all degrees.\n")
    print_table(["", "ms", "slowest, ms", "to ours typed", "to ours pasted", "requests", "KB"], *rows)


def opened_rows(browser, server, contender, first, pairs, open_row):
    """The time, requests and bytes of opening a row of each list. What was read ahead is counted."""
    with new_page(browser) as page:
        page.goto(server.url + contender.address + first.host, wait_until="commit")
        milliseconds(page, first.linkers)
        measured = []
        for listed, row in pairs:
            page.mouse.move(0, 0)
            paste(page, listed.host)
            milliseconds(page, listed.linkers)
            server.traffic()
            open_row(page, row.host)
            took, traffic = milliseconds(page, row.linkers), server.traffic()
            measured.append((took, traffic["requests"], traffic["bytes"]))
        return measured


def compare_clicks(browser, server, ours, theirs, first, pairs):
    """The peer reads nothing ahead, so a pasted name stands for its click."""
    ways = [
        (f"wholinks, {rest * 1000:.0f} ms on the row", ours, partial(click_row, rest=rest)) for rest in REST_SECONDS
    ]
    runs = {
        name: opened_rows(browser, server, contender, first, pairs, open_row)
        for name, contender, open_row in [*ways, (theirs.name, theirs, paste)]
    }
    rows, peers_time = [], median(took for took, _, _ in runs[theirs.name])
    for name, measured in runs.items():
        times, requests, sizes = zip(*measured, strict=True)
        traffic = [f"{median(requests):.0f}", f"{median(sizes) / 1000:,.0f}"]
        rows.append(
            [name, f"{median(times):,.0f}", f"{max(times):,.0f}", f"{peers_time / median(times):.2f}x", *traffic]
        )
    print(f"A click on a row to that host's first page of linkers: medians over {len(pairs)} rows.\n")
    print_table(["", "ms", "slowest, ms", f"{theirs.name} to it", "requests", "KB"], *rows)


def compare_first_visits(browser, server, field, first, repeats):
    rows = []
    for each in field:
        took, traffic = cold(browser, server, each.address, first, repeats)
        moved = [f"{size / 1e6:.2f}" for size in (traffic["bytes"] - traffic["data"], traffic["data"])]
        size = size_of(each.data)
        rows.append([each.name, f"{took:,.0f}", *moved, f"{size / 1e6:,.1f}", f"{size / size_of(field[0].data):.2f}x"])
    print("A cold first visit, and the data on the host. Ours holds both directions, the peers' inbound links alone.\n")
    print_table(["", "first answer, ms", "code moved, MB", "data moved, MB", "on the host, MB", "to ours"], *rows)


def compare_starts(browser, scratch, free, ours, first, repeats):
    pages = [(ours.address, first), ("peers/pyodide.html?host=", Lookup("", ["pyodide"], []))]
    unthrottled = [cold(browser, free, address, lookup, repeats)[0] for address, lookup in pages]
    with serving(scratch, 50, 10, http2=True) as slow:
        blank = f"{slow.url}peers/blank.html"
        phone = [first_visit(browser, slow.url + address, lookup, blank, 4) for address, lookup in pages]
    rows = [
        [name, f"{mine:,.0f}", f"{stock:,.0f}", f"{stock / mine:.2f}x"]
        for name, (mine, stock) in (("unthrottled", unthrottled), ("a quarter of the CPU, 10 Mbit/s, 50 ms", phone))
    ]
    print_table(["", "our first answer, ms", "stock Pyodide's start, ms", "ratio"], *rows)


def snapshot_row(browser, free, line, work, seed, repeats):
    site, file, first = work.site(), work.folder / "snapshot.html", lookups(work, 0, seed)[0]
    data = size_of(site / "data")
    try:
        size = pack(site, file).size
    except InputError:
        return [f"{data / 1e6:,.1f}", "too large for one file", *[""] * 5]
    took = median(first_visit(browser, f"{file.as_uri()}?host=", first) for _ in range(repeats))
    file.unlink()
    address = f"{work.folder.name}/site/index.html?host="
    served = [cold(browser, server, address, first, repeats)[0] for server in (free, line)]
    against = [text for each in served for text in (f"{each:,.0f}", f"{took / each:.2f}x")]
    return [f"{data / 1e6:,.1f}", f"{size / 1e6:,.1f}", f"{took:,.0f}", *against]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--each", type=int, default=3, help="Hosts from each tenfold band of degrees.")
    parser.add_argument("--repeats", type=int, default=3, help="Of each first visit.")
    parser.add_argument("--page-size", type=int, default=4096, help="SQLite's, in bytes.")
    parser.add_argument("--only-clicks", action="store_true", help="Measure only clicks on rows, against hyparquet.")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as scratch:
        work = Workload(scratch, options.hosts, options.links, options.seed)
        field = [
            our_page(work),
            *([] if options.only_clicks else sqlite_peers(work, options.page_size)),
            hyparquet(work),
        ]
        first, *others = lookups(work, options.each, options.seed)
        write_pages(scratch)
        with (
            chromium("--ignore-certificate-errors") as browser,
            serving(scratch, 50, 50, http2=True) as line,
            serving(scratch, http2=True) as free,
        ):
            print(f"{work}; {len(os.sched_getaffinity(0))} cores; Chromium {browser.version}.")
            print(f"HTTP/2, 50 ms a request, 50 Mbit/s. SQLite has pages of {options.page_size:,} bytes.\n")
            compare_clicks(browser, line, field[0], field[-1], first, clicks(work, options.each, options.seed))
            if options.only_clicks:
                return
            compare_lookups(browser, line, field, first, others)
            compare_first_visits(browser, line, field, first, options.repeats)
            compare_starts(browser, scratch, free, field[0], first, options.repeats)
            small = [Workload(scratch, *SMALL_SITE, options.seed)] if options.links > SMALL_SITE[1] else []
            rows = [snapshot_row(browser, free, line, each, options.seed, options.repeats) for each in [*small, work]]
            print("The first answer of a single HTML file from disk, against the served page's.\n")
            served = ["served unthrottled, ms", "ratio", "served at 50 Mbit/s, ms", "ratio"]
            print_table(["data, MB", "file, MB", "file, ms", *served], *rows)


if __name__ == "__main__":
    main()
