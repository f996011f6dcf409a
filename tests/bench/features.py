"""Every feature through the command line, the Python API and the page, on a small graph and a large one.

The site is on this machine, so these are the costs of our own code.
`bench.questions` and `bench.browser` add a network.
"""

import argparse
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from urllib.parse import urlencode

import numpy as np

import wholinks
from bench.generator import Release
from bench.running import heading, measure, remove, row, scratch_folder
from support.browser import ask, chromium
from support.graphs import command

# The command, how many hosts it takes, and its options.
QUESTIONS = {
    "in": ("in", 1, {}),
    "out": ("out", 1, {}),
    "in, domain": ("in", 1, {"level": "domain"}),
    "in, subdomains": ("in", 1, {"subdomains": True}),
    "in, filtered": ("in", 1, {"only": "org"}),
    "in, by name": ("in", 1, {"order": "name"}),
    "in, two hops": ("in", 1, {"hops": 2}),
    "mutual": ("mutual", 1, {}),
    "shared": ("shared", 2, {}),
    "gap": ("gap", 4, {}),
    "similar": ("similar", 1, {}),
    "path": ("path", 2, {}),
    "top": ("top", 0, {}),
    "diff": ("diff", 1, {}),
    "history": ("history", 1, {}),
    "map": ("map", 1, {}),
}
PAGE_PARAMETERS = {"gap": "with", "shared": "with", "path": "to"}
TIME_IN_THE_PAGE = """() => new MutationObserver(() => {
    const loading = document.querySelector("#results").dataset.state === "loading";
    window.began = loading ? window.began ?? performance.now() : window.began;
    if (!loading && window.began) [window.took, window.began] = [performance.now() - window.began, null];
}).observe(document.querySelector("#results"), {attributes: true})"""


def jobs(folder, release):
    """Seconds and peak memory of each command that deals with a whole graph."""
    source, site, index = folder / "release", folder / "site", folder / "index"
    release.write(source)
    (folder / "sites.txt").write_text("\n".join(release.names(release.id_at(range(1000, 1020)))))
    other, sites = ["-o", folder / "other", "--level", "host"], folder / "sites.txt"
    commands = {
        "index": ["index", source, "-o", index],
        "index, by PageRank": ["index", source, "-o", folder / "other", "--rank-by", "pagerank"],
        "build, host level": ["build", source, "-o", site, "--level", "host", "--release", "old"],
        "build, both levels": ["build", source, "-o", site, "--release", "new", "--level", "both"],
        "build --top 10000": ["build", index, *other, "--top", 10_000],
        "build --around 20 watched sites": ["build", index, *other, "--around", sites],
        "the same, streamed from the release": ["build", source, *other, "--around", sites],
        "build --drop, 20 sites": ["build", index, *other, "--drop", sites],
        "build from a site": ["build", f"{site}#old", "-o", folder / "other", "--level", "host"],
        "verify, three graphs": ["verify", site],
        "pack to ZIP, three graphs": ["pack", site, "-o", folder / "other" / "graph.zip", "--no-links"],
        "export": ["export", site],
        "export to Parquet": ["export", site, "-o", folder / "other" / "links.parquet"],
    }
    costs = {}
    for name, arguments in commands.items():
        (folder / "other").mkdir()
        costs[name] = measure(command(*arguments))
        remove(folder / "other")
    remove(source, index)
    return costs


def questions(site, release, browser):
    """Median milliseconds of a first page, over hosts of all ranks, with nothing cached but the boot data."""
    chance, times = np.random.default_rng(release.seed), {}
    with ExitStack() as stack:
        serving = command("serve", site, "--port", 0)
        server = stack.enter_context(subprocess.Popen(serving, stdout=PIPE, stderr=DEVNULL, text=True))
        stack.callback(server.terminate)
        page = browser.new_page()
        page.goto(server.stdout.readline().strip())
        ask(page, "view=top")
        page.evaluate(TIME_IN_THE_PAGE)
        for name, (kind, count, options) in QUESTIONS.items():
            taken = []
            for rank in np.geomspace(30, release.hosts // 8, 5):
                hosts = release.names(release.id_at(int(rank) + chance.choice(int(rank), count, replace=False)))
                taken.append(
                    (
                        by_command(site, kind, hosts, options),
                        by_api(site, kind, hosts, options),
                        by_page(page, kind, hosts, options),
                    )
                )
            times[name] = [median(column) for column in zip(*taken, strict=True)]
        page.close()
    return times


def by_command(site, kind, hosts, options):
    flags = [
        part for key, value in options.items() for part in ([f"--{key}"] if value is True else [f"--{key}", value])
    ]
    return (
        1e3
        * measure(command(kind, *[f"{site}#old"] * (kind == "diff"), site, *hosts, *flags), statuses=(0, 1, 4)).seconds
    )


def by_api(site, kind, hosts, options):
    graph = wholinks.open(site)
    graph.top(limit=1)
    page = {} if kind == "path" else {"limit": 50}
    start = time.perf_counter()
    graph.answer(graph.question(kind, hosts, **page, **options))
    return 1e3 * (time.perf_counter() - start)


def by_page(page, kind, hosts, options):
    parameters = {"view": "new" if kind == "diff" else kind} | {
        key: 1 if value is True else value for key, value in options.items()
    }
    parameters |= {"host": hosts[0]} if hosts else {}
    parameters |= {PAGE_PARAMETERS[kind]: " ".join(hosts[1:])} if kind in PAGE_PARAMETERS else {}
    assert ask(page, urlencode(parameters)) == "ready", parameters
    return page.evaluate("window.took")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=float, nargs="+", default=[0.64e6, 32e6, 320e6])
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    costs, times = [], []
    with scratch_folder(options.scratch) as folder, chromium() as browser:
        for links in map(int, options.links):
            release = Release(links // 16, links, options.seed)
            costs.append(jobs(folder, release))
            times.append(questions(folder / "site", release, browser))
            remove(folder / "site")
    sizes = [f"{links / 1e6:g} M links" for links in options.links]
    heading("Command: seconds (peak MB)", *sizes)
    for name in costs[0]:
        row(name, *(f"{cost[name].seconds:.1f} ({cost[name].memory / 1e6:,.0f})" for cost in costs))
    print()
    heading("First page, ms: command / API / page", *sizes)
    for name in QUESTIONS:
        row(name, *("{:.0f} / {:.1f} / {:.0f}".format(*found[name]) for found in times))


if __name__ == "__main__":
    main()
