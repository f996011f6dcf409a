"""A watched site's report against hyparquet's first answer: Chromium, HTTP/2, 50 ms a request, 50 Mbit/s.

Each visit is a first one. The report is timed to its first paint, or to the end of its loading if that is later.
hyparquet is timed to the layout of its rows. Both answers are checked against the generator's links.
"""

import shutil
from statistics import median

from bench.browser import cold, hyparquet, lookups, write_pages
from bench.peers.serving import serving
from bench.peers.visits import new_page
from bench.peers.workload import Workload, arguments
from bench.running import print_table, scratch_folder
from support.browser import chromium
from wholinks_build import build_site

RELEASES = ("2026-10", "2026-11", "2026-12")
_ON_SCREEN = """async () => {
    const painted = await new Promise(resolve => new PerformanceObserver(list => {
        for (const entry of list.getEntriesByName("first-contentful-paint")) resolve(entry.startTime);
    }).observe({type: "paint", buffered: true}));
    return Math.max(painted, performance.getEntriesByType("navigation")[0].domComplete);
}"""


def watched_site(work, host, rivals):
    """The same links in each release, so that the report has its charts."""
    site, source, watch = work.folder / "watched", work.site(), {host: rivals}
    shutil.rmtree(site, ignore_errors=True)
    for name in RELEASES:
        build_site(source, site, around=[host, *rivals], watch=watch, release=name, date=name)
    return site


def linkers_of_site(work, site):
    """The report is about the name with all under it."""
    names = work.names.to_pylist()
    own = {host for host, name in enumerate(names) if name == site or name.endswith(f".{site}")}
    linkers = {int(linker) for host in own for linker in work.neighbours(host, "in")} - own
    return work.named(sorted(linkers, key=work.ranks.__getitem__))


def visit(browser, server, address, linkers):
    """The time, the traffic, and the bytes before compression."""
    server.traffic()
    with new_page(browser) as page:
        page.goto(server.url + address)
        took = page.evaluate(_ON_SCREEN)
        shown = page.locator("section:has(h2:text-is('Best linkers')) [data-host]").evaluate_all(
            "rows => rows.map(row => row.dataset.host)"
        )
        if not shown or shown != linkers[: len(shown)]:
            raise SystemExit(f"{page.url} shows the wrong linkers: {shown}")
        plain = page.evaluate("performance.getEntries().reduce((sum, each) => sum + (each.decodedBodySize ?? 0), 0)")
    return took, server.traffic(), plain


def main():
    parser = arguments(__doc__)
    parser.set_defaults(hosts=50_000, links=800_000)
    parser.add_argument("--repeats", type=int, default=5, help="Of each first visit.")
    options = parser.parse_args()
    with scratch_folder(options.scratch) as scratch:
        work = Workload(scratch, options.hosts, options.links, options.seed)
        first, *others = lookups(work, 1, options.seed)
        site = watched_site(work, first.host, [other.host for other in others[:2]])
        (report,) = site.glob("watch/*/index.html")
        address, peer = report.relative_to(scratch).as_posix(), hyparquet(work)
        linkers = linkers_of_site(work, report.parent.name)
        write_pages(scratch)
        with chromium("--ignore-certificate-errors") as browser, serving(scratch, 50, 50, http2=True) as line:
            print(f"{work}; Chromium {browser.version}; HTTP/2, 50 ms a request, 50 Mbit/s.\n")
            visits = [visit(browser, line, address, linkers) for _ in range(options.repeats)]
            theirs, their_traffic = cold(browser, line, peer.address, first, options.repeats)
    ours, (_, traffic, plain) = median(took for took, _, _ in visits), visits[-1]
    rows = [
        [name, f"{took:,.0f}", f"{took / ours:.2f}x", str(moved["requests"]), f"{moved['bytes'] / 1000:,.1f}"]
        for name, took, moved in (("wholinks, the report", ours, traffic), (peer.name, theirs, their_traffic))
    ]
    print_table(["", "on screen, ms", "to ours", "requests", "KB moved"], *rows)
    print(f"Before compression, the report and all that it loads come to {plain / 1000:.1f} KB.")


if __name__ == "__main__":
    main()
