"""A small graph with something for every view, and a server that keeps a log."""

import random
import subprocess
import sys
import threading
from contextlib import contextmanager

from support import servers
from support.graphs import write_links
from wholinks_build import build_site

HUB, RIVAL, OTHER = "hub.com", "rival.org", "other.net"
TITLE = "A <b>small</b> & odd graph"
BOOKS = "xn--bcher-kva.de"
LONG = "a-very-long-name-that-must-wrap-on-a-phone." * 3 + "com"


def small_links(release="new"):
    chance = random.Random(1)
    sites = [f"site{number}.{chance.choice(['com', 'com', 'org', 'de', 'ac.uk'])}" for number in range(3000)]
    links = {(chance.choice(sites), sites[int(3000 * chance.random() ** 3)]) for _ in range(9000)}
    for target, count in ((HUB, 700), (RIVAL, 400), (OTHER, 300), (f"www.{HUB}", 90), (f"blog.{HUB}", 30), (BOOKS, 60)):
        links |= {(source, target) for source in chance.sample(sites, count)}
        links |= {(target, other) for other in chance.sample(sites, count // 4)}
    links |= {(BOOKS, HUB), (LONG, HUB), (HUB, LONG), ("-dash.com", HUB), ("lonely.org", HUB), (HUB, "dead-end.org")}
    links |= {(f"blog.{HUB}", HUB), (HUB, "con.com"), (HUB, "[2001:db8::1]")}
    links |= {(f"only-{release}{number}.com", HUB) for number in range(3)}
    return {(source, target) for source, target in links if source != target}


def build(source, folder, **options):
    build_site(source, folder, **options)
    return folder


def pack(folder, file):
    subprocess.run([sys.executable, "-m", "wholinks_build", "pack", folder, "-o", file], check=True)
    return file


def small_site(scratch):
    """Both levels and two releases, `old` and `new`."""
    for release in ("old", "new"):
        source = write_links(scratch / f"{release}.tsv", small_links(release))
        build(source, scratch / "site", release=release, title=TITLE, base_url="https://example.org/links/")
    return scratch / "site"


def yearly_links(year):
    """Each year has a linker of its own. Only subdomains of wp.com are hosts, and one blog of platform.com links."""
    chance = random.Random(year)
    sites = [f"site{number}.{['com', 'org', 'de', 'uk', 'ac.uk'][number % 5]}" for number in range(150)]
    links = {(chance.choice(sites), chance.choice(sites[:40])) for _ in range(300)}
    for target, count in (
        (HUB, 120),
        (RIVAL, 70),
        (OTHER, 40),
        (f"www.{HUB}", 20),
        (f"blog.{HUB}", 9),
        ("i.wp.com", 30),
    ):
        links |= {(source, target) for source in chance.sample(sites, count)}
        links |= {(target, other) for other in chance.sample(sites, count // 4)}
    links |= {(f"of{year}.com", HUB), (RIVAL, f"of{year}.com"), ("fan.platform.com", HUB), (HUB, "platform.com")}
    return links | {("quiet.platform.com", RIVAL)}


def yearly_site(scratch, releases):
    """`releases` has the build options of each year."""
    for year, options in releases.items():
        build(write_links(scratch / f"{year}.tsv", yearly_links(year)), scratch / "site", release=str(year), **options)
    return scratch / "site"


@contextmanager
def serve(folder, headers=(), missing=()):
    """The test host under a path, with nothing cached. Clearing `ranges_pass` or `runtime_passes` holds those back."""
    ranges_pass, runtime_passes = threading.Event(), threading.Event()

    def as_told(exchange):
        if exchange.range:
            ranges_pass.wait(30)
        if exchange.name.startswith("runtime/") and exchange.name.endswith(".bin"):
            runtime_passes.wait(30)
        if exchange.name.endswith(tuple(host.missing)):
            exchange.refuse(404, b"")
        exchange.headers = {"Content-Type": exchange.headers.get("Content-Type", "text/plain"), **dict(headers)}

    with servers.serve(folder, as_told, "/under/a/path/") as host:
        host.ranges_pass, host.runtime_passes, host.missing = ranges_pass, runtime_passes, missing
        ranges_pass.set()
        runtime_passes.set()
        try:
            yield host
        finally:
            ranges_pass.set()
            runtime_passes.set()


# A query for each thing that the page can show.
VIEWS = {
    "front": "",
    "in": f"host={HUB}&view=in",
    "domain": f"host={HUB}&view=in&level=domain",
    "subdomains": f"host={HUB}&view=in&subdomains=1",
    "out": f"host={HUB}&view=out&offset=150",
    "filtered": f"host={HUB}&view=in&only=de&max-out=5",
    "hops": f"host={BOOKS}&view=in&hops=2",
    "mutual": f"host={HUB}&view=mutual",
    "map": f"host={HUB}&view=map",
    "similar": f"host={HUB}&view=similar",
    "gap-form": f"host={HUB}&view=gap",
    "gap": f"host={HUB}&view=gap&with={RIVAL},{OTHER}",
    "gap-unknown": f"host={HUB}&view=gap&with=rivall.org",
    "shared": f"host={HUB}&view=shared&with={RIVAL},{OTHER}&at-least=2",
    "path": f"host=lonely.org&view=path&to={RIVAL}",
    "no-path": f"host=dead-end.org&view=path&to={HUB}",
    "charts": f"host={HUB}&view=charts",
    "new": f"host={HUB}&view=new",
    "lost": f"host={HUB}&view=lost",
    "history": f"host={HUB}&view=history",
    "linkers": f"host={HUB}&view=history&linkers=1",
    "cite": f"host={HUB}&view=in&cite=1",
    "top": "view=top&level=domain",
    "lookup": f"view=lookup&hosts={HUB},absent.example,{BOOKS},{LONG}",
    "word": "q=hub",
    "long": f"host={LONG}",
    "fault": f"host={HUB}&view=gap&with={RIVAL}&max-rank=many",
    "gone": "host=only-old1.com",
    "empty": "host=lonely.org",
    "missing": "host=hubb.com",
    "wrong": "host=not+a+host",
}
