"""Judges how a host serves a site, by asking as a browser does and looking at each reply."""

import re
import time
from binascii import crc32
from collections.abc import Sequence
from contextlib import closing

from wholinks.drivers.http import FINAL_URL, HttpClient, origin_of
from wholinks.errors import DataError, quoted
from wholinks.fetch.protocol import Reply, Request
from wholinks.fetch.query import Query
from wholinks.fetch.replies import fault_in
from wholinks.format.layout import LEDGER, MANIFEST
from wholinks.format.manifest import LARGEST_MANIFEST, DataFile, data_files
from wholinks.graph.releases import OpenRelease
from wholinks.info import size_text
from wholinks.page.views import view_of
from wholinks.reader import SiteReader
from wholinks_build.hosting.findings import Report
from wholinks_build.output.folder import Ledger
from wholinks_build.output.profiles import IMMUTABLE

_SAMPLED_FILES = 64
_PROBE_BYTES = 64
_LARGEST_PAGE = 16 << 20
_TRIES = 3
_DAY, _STALEST_MANIFEST = 86_400, 600
_SOME_ORIGIN = "https://page.invalid"
_TYPES = {"page.js": "text/javascript", "worker.js": "text/javascript", "style.css": "text/css"}
_UPLOAD = "Upload the whole folder again, unchanged, and see that the host serves files of every type to everyone."
_RANGES = "Turn on range requests, or build with --host cloudflare-pages for small files, or use --data-url."


def judge_host(graph: SiteReader) -> Report:
    report = Report(f"how {graph.location} is served")
    if graph.place.members is None:
        home, data = graph.location, graph.place.base
        # Asked at the data's own URL, the page is somewhere else.
        page = home if home != graph.manifest["data_url"] else graph.manifest["base_url"] or _SOME_ORIGIN
        with closing(HttpClient({"Origin": origin_of(page), "Accept-Encoding": "gzip"})) as client:
            probe = _Probe(client, report, origin_of(page))
            probe.data(data, list(data_files(graph.manifest["releases"]).values()))
            probe.pages(home)
    if not report.errors:
        try:
            graph.ask(_first_page)
        except DataError as error:
            report.error(f"A lookup failed. {error}", _UPLOAD)
    return report


def _first_page(release: OpenRelease) -> Query[object]:
    """That of the best host, as a visitor would get it."""
    return (yield from view_of(release, {"host": (yield from release.first.best_names())[0]}))


def _whole(url: str, most: int = _LARGEST_PAGE) -> Request:
    return Request(url, 0, None, most)


def _max_age(reply: Reply) -> int | None:
    """For how long any cache may use it without asking. None where that is left to the cache."""
    rule = reply.headers.get("cache-control", "")
    ages = re.findall(r"(?:max-age|s-maxage)=([0-9]{1,12})", rule)
    return 0 if re.search("no-cache|no-store", rule) else max(map(int, ages), default=None)


class _Probe:
    def __init__(self, client: HttpClient, report: Report, page_origin: str) -> None:
        self._client, self._report, self._page_origin = client, report, page_origin

    def data(self, base: str, files: Sequence[DataFile]) -> None:
        sample = max(files, key=lambda file: file.size)
        url, start = base + sample.name, sample.size // 3
        whole, part = self._get(_whole(url, sample.size), Request(url, start, _PROBE_BYTES, sample.size))
        if not self._arrived(url, whole, sample.crc32):
            return
        self._ranges(part, whole.body, start)
        self._cors(url, part if part.status in (200, 206) else whole)
        self._lasting("Data files", whole)
        spread = files[:: -(-len(files) // _SAMPLED_FILES)]
        replies = self._get(*(Request(base + file.name, 0, _PROBE_BYTES, _PROBE_BYTES) for file in spread))
        for file, reply in zip(spread, replies, strict=True):
            size = reply.headers.get("content-range", "").rpartition("/")[2]
            is_plain = size.isdecimal() and "content-encoding" not in reply.headers
            if self._arrived(base + file.name, reply) and is_plain and size != str(file.size):
                self._report.error(f"{base}{file.name} has {size[:20]} bytes and should have {file.size}.", _UPLOAD)

    def pages(self, home: str) -> None:
        front, manifest, ledger, absent = self._get(
            _whole(home + "index.html"),
            _whole(home + MANIFEST, LARGEST_MANIFEST),
            _whole(home + LEDGER, LARGEST_MANIFEST),
            _whole(home + "data/not-a-file.bin"),
        )
        age = _max_age(manifest)
        if age is None or age > _STALEST_MANIFEST:
            self._report.warning(
                f"{MANIFEST} may be cached {f'for {age:,} seconds' if age else 'for as long as a cache likes'}, "
                "so a new build can take that long to show.",
                f"Serve {MANIFEST} and the HTML pages with `Cache-Control: no-cache`.",
            )
        if absent.status == 200:
            self._report.warning(
                "A file that is not there is answered with status 200.",
                "Turn off the fallback to index.html. On Cloudflare Pages, build with --host cloudflare-pages.",
            )
        runtime = re.search(rb'data-runtime="(runtime/[0-9a-f]+/)"', front.body) if front.status == 200 else None
        if runtime is None:
            fault = fault_in(front._replace(body=b""))
            self._report.error(f"{home}index.html: {fault.cause if fault else 'it is not the page'}.", _UPLOAD)
            return
        self._typed(home + "index.html", front, "text/html")
        self._policy("index.html", front, needs_wasm=False)
        try:
            checksums = Ledger.parse(ledger.body, LEDGER).checksums
        except DataError:
            checksums = {}
            self._report.warning(f"{home}{LEDGER} is missing or damaged, so the runtime is not checked.", _UPLOAD)
        self._runtime(home, runtime[1].decode(), checksums)

    def _runtime(self, home: str, folder: str, checksums: dict[str, int]) -> None:
        # Some hosts minify scripts, so only the packed files must be the same to the byte.
        packed = {name: sum_ for name, sum_ in checksums.items() if name.startswith(folder) and name.endswith(".bin")}
        names = [*(folder + name for name in _TYPES), *packed]
        for name, reply in zip(names, self._get(*(_whole(home + name) for name in names)), strict=True):
            if self._arrived(home + name, reply, packed.get(name)) and name not in packed:
                self._typed(home + name, reply, _TYPES[name.removeprefix(folder)])
                if name.endswith("worker.js"):
                    self._policy("worker.js", reply, needs_wasm=True)
                    self._lasting("The runtime's files", reply)

    def _get(self, *requests: Request) -> list[Reply]:
        """A host that is only busy gets a few more chances."""
        replies = dict(zip(requests, self._client.send(list(requests)), strict=True))
        for attempt in range(1, _TRIES):
            faults = {request: fault_in(reply) for request, reply in replies.items()}
            if again := [
                request for request, fault in faults.items() if fault and fault.retryable and not fault.timed_out
            ]:
                time.sleep(attempt / 2)
                replies.update(zip(again, self._client.send(again), strict=True))
        return [replies[request] for request in requests]

    def _arrived(self, url: str, reply: Reply, checksum: int | None = None) -> bool:
        if fault := fault_in(reply):
            fix = "Try again later. If it lasts, move to a host with higher limits." if fault.retryable else _UPLOAD
            self._report.error(f"{url}: {fault.cause}.", fix)
        elif checksum not in (None, crc32(reply.body)):
            self._report.error(f"{url} is damaged: it fails its checksum.", _UPLOAD)
        else:
            return True
        return False

    def _ranges(self, reply: Reply, content: bytes, start: int) -> None:
        cost = f"so each read costs up to {size_text(len(content))}"
        if reply.body == content[start : start + _PROBE_BYTES]:
            if reply.status != 206:
                self._report.warning(
                    "Ranges are answered with status 200, so a cache may take a part for the whole file.",
                    "Have the server answer ranges with status 206.",
                )
        elif reply.body == content:
            self._report.warning(f"The host ignores range requests, {cost}.", _RANGES)
        elif reply.body == content[start:]:
            self._report.warning(f"The host answers a range with all the rest of the file, {cost}.", _RANGES)
        elif reply.headers.get("content-encoding", "identity") != "identity":
            self._report.warning(
                f"The host cuts ranges from a compressed copy, {cost}.",
                "Turn off compression under data/. On GitHub Pages, build with --host github-pages.",
            )
        else:
            self._report.warning(f"A range came back wrong, with status {reply.status}, {cost}.", _RANGES)

    def _cors(self, url: str, reply: Reply) -> None:
        origin, allowed = origin_of(reply.headers[FINAL_URL]), reply.headers.get("access-control-allow-origin")
        if origin != self._page_origin and allowed not in ("*", self._page_origin):
            self._report.error(
                f"{quoted(origin)} sends no CORS header that lets the page read {url}.",
                "Send `Access-Control-Allow-Origin: *` under data/. For a bucket, allow GET from any origin in its "
                "CORS rules.",
            )

    def _lasting(self, what: str, reply: Reply) -> None:
        if (_max_age(reply) or 0) < _DAY:
            self._report.warning(
                f"{what} never change, but are not cached for long, so visitors load them again.",
                f"If the host allows, serve data/ and runtime/ with `Cache-Control: {IMMUTABLE}`.",
            )

    def _typed(self, url: str, reply: Reply, due: str) -> None:
        given = reply.headers.get("content-type", "")
        if not re.match(rf"(text|application)/(x-)?{due.partition('/')[2]}\b", given, re.I):
            self._report.error(f"{url} is served as {quoted(given)}, which browsers refuse.", f"Serve it as {due}.")

    def _policy(self, name: str, reply: Reply, needs_wasm: bool) -> None:
        for policy in reply.headers.get("content-security-policy", "").split(","):
            rules = {words[0]: set(words[1:]) for rule in reversed(policy.split(";")) if (words := rule.split())}
            scripts = rules.get("script-src", rules.get("default-src"))
            if scripts is None:
                continue
            if scripts <= {"'none'"} or (needs_wasm and not scripts & {"'wasm-unsafe-eval'", "'unsafe-eval'"}):
                self._report.error(
                    f"The content security policy on {name} forbids {'WebAssembly' if needs_wasm else 'scripts'}.",
                    "Add 'self' and 'wasm-unsafe-eval' to its script-src.",
                )
