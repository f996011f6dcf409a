"""Maps of 100: what they read, how good their communities are, and how soon they are on screen.

Every map of a real graph is checked against plain sets, in both graph files too. WHOLINKS_DATA is their folder.
The page runs in Chromium over HTTP/2, at 50 ms a request and 50 Mbit/s, with Python up and nothing of the map cached.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

import wholinks
from bench.generator import Release
from bench.peers.serving import serving
from bench.peers.visits import new_page
from bench.running import print_table, scratch_folder
from support.browser import answer, ask, chromium
from support.graphs import read_links
from support.maps import check_map, share_of_louvain
from support.plain import Plain
from wholinks.fetch.query import ready
from wholinks_build import build_site
from wholinks_build.shards import cards
from wholinks_build.shards import graph as shards

SHOWN = {"indie-map": ("twitter.com", "tantek.com", "boghop.com"), "ukwa-1996": ("www.microsoft.com", "www.cam.ac.uk")}


class WithDirectories(Release):
    """The worst case: half the linkers of the host `listed` each link to 100,000 hosts from all down the ranks."""

    def __init__(self):
        super().__init__(3_000_000, 40_000_000, seed=3)
        chance = np.random.default_rng(1)
        self.listed, *linkers = chance.choice(self.hosts, 101, replace=False)
        lists = [each << 32 | chance.choice(self.hosts, 100_000, replace=False) for each in linkers[:50]]
        added = np.concatenate([*lists, np.array(linkers) << 32 | self.listed])
        self._added = added[added >> 32 != added & 0xFFFFFFFF]

    def _batch(self, start):
        sources, targets = (column.astype(np.int64) for column in super()._batch(start))
        added = self._added[(self._added >> 32 >= start) & (self._added >> 32 < start + self._hosts_a_batch)]
        keys = np.unique(np.concatenate([sources << 32 | targets, added]))
        return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


def large_graph(folder):
    """As in a graph of hundreds of millions, the directory is not boot data and chunks of names are padded."""
    release = WithDirectories()
    release.write(folder / "release", parts=3)
    shards.BOOT_DIRECTORY, cards._MOST_GROUPS = 0, 128
    build_site(folder / "release", folder / "large", level="host")
    usual = release.id_at(np.unique(np.geomspace(1, release.hosts, 40).astype(np.int64) - 1))
    rows = []
    for label, ids in (("Hosts of all ranks", usual), ("A host in 50 directories", [release.listed])):
        for direction in ("either", "in", "out", "mutual"):
            rounds, sizes = zip(*(cost(folder / "large", host, direction) for host in release.names(ids)), strict=True)
            rows.append([label, direction, max(rounds), f"{max(sizes) / 1e3:,.0f}"])
    print_table(["Among 3 million", "Direction", "Most rounds", "Most KB"], *rows)


def cost(folder, host, direction="either"):
    site = wholinks.open(folder)
    site.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(site.traffic)
    assert site.map(host, direction=direction).exact
    return site.traffic.rounds - before.rounds, site.traffic.bytes - before.bytes


def checked(folder, links, count):
    """The hosts are spread over the orders of magnitude of rank."""
    site, plain = wholinks.open(folder), Plain(links)
    best = site.top().rows.hosts
    rank = {host: place for place, host in enumerate(best)}
    hosts = [best[number + int(20_000 ** (number / count)) - 1] for number in range(count)]
    shares = [share for host in hosts if (share := share_of_louvain(check_map(site, plain, host, rank))) is not None]
    rounds, sizes = zip(*(cost(folder, host) for host in hosts), strict=True)
    return [len(hosts), max(rounds), f"{max(sizes) / 1e3:,.0f}", f"{median(shares):.1%}", f"{min(shares):.1%}"]


def on_screen(browser, url, host, size):
    with new_page(browser) as page:
        page.goto(f"{url}/index.html?view=top")
        answer(page)
        assert ask(page, f"host={host}&view=map&size={size}") == "ready"
        return page.evaluate("window.timedAnswer")["milliseconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=100, help="How many to check in each graph; 0 for none.")
    parser.add_argument("--repeats", type=int, default=1, help="How often to time each map; 0 for never.")
    parser.add_argument("--large", action="store_true", help="Count what maps read in a large graph, and only that.")
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    sources = {name: Path(os.environ["WHOLINKS_DATA"], f"{name}.tsv.gz") for name in SHOWN}
    with scratch_folder(options.scratch) as folder:
        if options.large:
            large_graph(folder)
            return
        for name, source in sources.items():
            build_site(source, folder / name, level="host")
        if options.hosts:
            print_table(
                ["Graph", "Maps that equal plain sets", "Most rounds", "Most KB", "Of Louvain, median", "Least"],
                *([name, *checked(folder / name, read_links(sources[name]), options.hosts)] for name in SHOWN),
            )
        if options.repeats:
            cases = [(name, host, 100) for name in SHOWN for host in SHOWN[name]] + [("indie-map", "tantek.com", 500)]
            rows = []
            with serving(folder, 50, 50, http2=True) as server, chromium() as browser:
                for name, host, size in cases:
                    times = [on_screen(browser, server.url + name, host, size) for _ in range(options.repeats)]
                    rows.append([host, size, f"{median(times):,.0f}"])
            print_table(["Host", "Neighbours", "On screen, ms"], *rows)


if __name__ == "__main__":
    main()
