"""The ways in which real hosts go wrong. Each changes the test host's reply."""

import gzip
import itertools
import random
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from support.servers import serve


def ignores_ranges(exchange):
    if exchange.content is not None:
        exchange.send(exchange.content)


def slice_with_200(exchange):
    if exchange.status == 206:
        exchange.send(exchange.body)


def sends_to_the_end(exchange):
    if exchange.status == 206:
        exchange.send(exchange.content, (exchange.range[0], len(exchange.content)))


def slices_gzipped(exchange):
    """Whatever the client accepts, so that every client meets it."""
    if exchange.is_data and exchange.content is not None:
        exchange.send(gzip.compress(exchange.content, mtime=0), exchange.range)
        exchange.headers["Content-Encoding"] = "gzip"


def strict_416(exchange):
    if exchange.status == 206 and exchange.range[1] > len(exchange.content):
        exchange.refuse(416)


def now_and_then(*spoilers):
    """The first two replies for each data file are spoilt."""
    counts, turns, lock = Counter(), itertools.cycle(spoilers), threading.Lock()

    def fault(exchange):
        with lock:
            if exchange.is_data and exchange.content is not None:
                counts[exchange.name] += 1
                if counts[exchange.name] <= 2:
                    next(turns)(exchange)

    return fault


def wrong_offset(exchange):
    start = exchange.range[0] if exchange.range else 0
    exchange.body = (exchange.content * 2)[start + 7 :][: len(exchange.body)]


def cut_body(exchange):
    exchange.cut_at = len(exchange.body) // 2


def flipped_bit(exchange):
    body = bytearray(exchange.body)
    body[random.Random(len(body)).randrange(len(body))] ^= 4
    exchange.body = bytes(body)


def on_rows(spoil):
    return lambda exchange: spoil(exchange) if "/names-" in exchange.name else None


def front_page(exchange):
    exchange.send((exchange.host.folder / "index.html").read_bytes())


def lfs_pointer(exchange):
    exchange.send(b"version https://git-lfs.github.com/spec/v1\noid sha256:%b\nsize 1\n" % (b"0" * 64))


def limited(exchange):
    exchange.refuse(429, **{"Retry-After": "1"})


def unavailable(exchange):
    exchange.refuse(503)


def stall(exchange):
    exchange.stalls = True


def stall_midway(exchange):
    cut_body(exchange)
    stall(exchange)


def typed(content_type, *endings):
    def fault(exchange):
        if exchange.name.endswith(endings):
            exchange.headers |= {"Content-Type": content_type, "X-Content-Type-Options": "nosniff"}

    return fault


def refuses_unknown_extensions(exchange):
    if not exchange.name.endswith((".html", ".js", ".css", ".json", ".svg", ".txt")):
        exchange.refuse(404)


def policy(text):
    return lambda exchange: exchange.headers.update({"Content-Security-Policy": text})


def no_cors(exchange):
    del exchange.headers["Access-Control-Allow-Origin"]


def redirects_to(other):
    def fault(exchange):
        if exchange.is_data:
            exchange.refuse(302, Location=other.url + exchange.name)

    return fault


class Case(NamedTuple):
    make: Callable
    """Gives a new fault."""
    cli: str = ""
    """Words of the message. With none, the answer must be right."""
    page: str = ""
    verify: str = ""
    """Words of what `verify` finds. With none, it must find nothing."""
    elsewhere: bool = False
    """The fault is that of another origin, to which requests for data are redirected."""
    prefix: str = "/"


def _case(fault, message="", **fields):
    return Case(lambda: fault, **{"cli": message, "page": message, "verify": message} | fields)


# A build that arrives or goes in the middle of a visit has tests of its own.
CASES = {
    "ignores ranges": _case(ignores_ranges, verify="ignores range requests"),
    "slice with 200": _case(slice_with_200, verify="status 200"),
    "to the end": _case(sends_to_the_end, verify="rest of the file"),
    "slices gzipped": _case(slices_gzipped, verify="compressed copy"),
    "416 past the end": _case(strict_416),
    "flaky": Case(lambda: now_and_then(wrong_offset, cut_body, flipped_bit), verify=None),
    "always flipped": _case(on_rows(flipped_bit), "damaged"),
    "index.html": _case(on_rows(front_page), "HTML page"),
    "LFS pointer": _case(on_rows(lfs_pointer), "Git LFS"),
    "redirects": _case(None, elsewhere=True),
    "no CORS": _case(no_cors, page="CORS", verify="CORS", elsewhere=True),
    "busy for a while": Case(lambda: now_and_then(limited, unavailable), verify=None),
    "always 429": _case(on_rows(limited), "429"),
    "always 503": _case(on_rows(unavailable), "503"),
    "stalls": _case(on_rows(stall), "timed out"),
    "stalls midway": _case(on_rows(stall_midway), "timed out"),
    "wrong wasm and mjs types": _case(typed("text/plain", ".wasm", ".mjs", ".bin")),
    "wrong script type": _case(typed("text/plain", "worker.js"), page="as JavaScript", verify="text/plain"),
    "unknown extensions": _case(refuses_unknown_extensions, "its type", page="404"),
    "no wasm-unsafe-eval": _case(policy("default-src 'self'"), page="wasm-unsafe-eval", verify="wasm-unsafe-eval"),
    "strict policy": _case(policy("default-src 'self'; script-src 'self' 'wasm-unsafe-eval'")),
    "sub-path": _case(None, prefix="/some one/links/"),
}
SLOW = ("stalls", "stalls midway", "always 429", "always 503")


@contextmanager
def faulty(folder, case):
    """The URL of the folder on a host with that fault."""
    with ExitStack() as stack:
        host = stack.enter_context(serve(folder, case.make(), case.prefix))
        if case.elsewhere:
            host = stack.enter_context(serve(folder, redirects_to(host)))
        yield host.url.replace(" ", "%20")
