"""Maps of 100: what they read, how good their communities are, and how soon they are on screen.

Every map of a real graph is checked against plain sets, in both graph files too. WHOLINKS_DATA is their folder.
The page runs in Chromium over HTTP/2, at 50 ms a request and 50 Mbit/s, with Python up and nothing of the map cached.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from statistics import median

import wholinks
from bench.peers.serving import serving
from bench.peers.visits import new_page
from bench.running import print_table, scratch_folder
from support.browser import answer, ask, chromium
from support.graphs import read_links
from support.maps import check_map, share_of_louvain
from support.plain import Plain
from wholinks.fetch.query import ready
from wholinks_build import build_site

SHOWN = {"indie-map": ("twitter.com", "tantek.com", "boghop.com"), "ukwa-1996": ("www.microsoft.com", "www.cam.ac.uk")}


def cost(folder, host):
    site = wholinks.open(folder)
    site.ask(lambda release: ready(None))  # Loads the boot data.
    before = replace(site.traffic)
    site.map(host)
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
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    sources = {name: Path(os.environ["WHOLINKS_DATA"], f"{name}.tsv.gz") for name in SHOWN}
    with scratch_folder(options.scratch) as folder:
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
