"""A small graph with something for every view, and a server that keeps a log."""

import mimetypes
import random
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


def write_links(path, links):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in sorted(links)))
    return path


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


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, name = self.server, self.path.partition("?")[0].removeprefix("/under/a/path/")
        status, path = 200, server.folder / name
        if "Range" in self.headers:
            server.ranges_pass.wait(30)
        if name.endswith(".bin") and name.startswith("runtime/"):
            server.runtime_passes.wait(30)
        body = path.read_bytes() if path.is_file() and not name.endswith(server.missing) else None
        if body is None:
            status, body = 404, b""
        elif asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            status, body = 206, body[int(asked[1]) : int(asked[2]) + 1]
        server.log.append((name, status, len(body)))
        self.send_response(status)
        headers = {"Content-Type": mimetypes.guess_type(name)[0] or "application/octet-stream", **server.headers}
        for header, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(header, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        pass  # A closed tab drops its connections.


@contextmanager
def serve(folder, headers=(), missing=()):
    """It never compresses. Clearing `ranges_pass` or `runtime_passes` holds those replies back."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.folder, server.headers, server.missing, server.log = folder, dict(headers), tuple(missing), []
    server.ranges_pass, server.runtime_passes = threading.Event(), threading.Event()
    server.ranges_pass.set()
    server.runtime_passes.set()
    server.url = f"http://127.0.0.1:{server.server_port}/under/a/path/"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield server
    finally:
        server.ranges_pass.set()
        server.runtime_passes.set()
        server.shutdown()
        server.server_close()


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
    "top": "view=top&level=domain",
    "lookup": f"view=lookup&hosts={HUB},absent.example,{BOOKS},{LONG}",
    "word": "q=hub",
    "long": f"host={LONG}",
    "empty": "host=lonely.org",
    "missing": "host=hubb.com",
    "wrong": "host=not+a+host",
}
