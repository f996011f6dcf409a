"""A static host on 127.0.0.1 that serves ranges, records its requests and has whatever fault it is given."""

import itertools
import mimetypes
import re
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass
class Exchange:
    """A request and the right reply to it. A fault is a function that changes the reply."""

    host: Host
    method: str
    name: str
    asked: dict
    """The request's headers, by lower-case name."""
    content: bytes | None
    """The whole file, if there is one."""
    status: int = 404
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    """Send only this much of the body, and then hang up."""
    stalls: bool = False
    """Go silent: after `cut_at` bytes, or else before the headers."""

    @property
    def is_data(self):
        return self.name.startswith("data/")

    @property
    def range(self):
        """The first byte asked for, and the one after the last."""
        found = re.fullmatch(r"bytes=(\d+)-(\d+)", self.asked.get("range", ""))
        return found and (int(found[1]), int(found[2]) + 1)

    def send(self, content, span=None):
        self.status, self.body = 200, content
        self.headers.pop("Content-Range", None)
        if span and span[0] >= len(content):
            self.status, self.body = 416, b""
        elif span:
            self.status, self.body = 206, content[span[0] : span[1]]
            self.headers["Content-Range"] = f"bytes {span[0]}-{span[0] + len(self.body) - 1}/{len(content)}"

    def refuse(self, status, body=b"<!doctype html><h1>No</h1>", **headers):
        self.status, self.body = status, body
        self.headers = {"Content-Type": "text/html", "Access-Control-Allow-Origin": "*", **headers}


class Host(ThreadingHTTPServer):
    """`folder` and `fault` may be changed while it runs."""

    request_queue_size = 512

    def __init__(self, folder, fault, prefix):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.fault, self.prefix = Path(folder), fault, prefix
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + prefix
        self.exchanges = []
        self.closing = threading.Event()

    @property
    def log(self):
        return [(exchange.name, exchange.status, len(exchange.body)) for exchange in self.exchanges]

    @property
    def requests(self):
        return len(self.exchanges)

    @property
    def bytes(self):
        return sum(len(exchange.body) for exchange in self.exchanges)

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # Clients hang up on what they do not want.
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host, path = self.server, unquote(urlsplit(self.path).path)
        name, content = path.removeprefix(host.prefix), None
        if path.startswith(host.prefix) and ".." not in name.split("/") and not name.startswith("/"):
            with suppress(OSError):
                content = (host.folder / name).read_bytes()
        exchange = Exchange(
            host, self.command, name, {key.lower(): text for key, text in self.headers.items()}, content
        )
        exchange.headers = {"Access-Control-Allow-Origin": "*"}
        if content is not None:
            lasting = name.startswith(("data/", "runtime/"))
            exchange.headers["Content-Type"] = mimetypes.guess_type(name)[0] or "application/octet-stream"
            exchange.headers["Cache-Control"] = "max-age=31536000, immutable" if lasting else "no-cache"
            exchange.send(content, exchange.range)
        if self.command != "GET":
            exchange.refuse(405)
        if host.fault:
            host.fault(exchange)
        exchange.content = None
        host.exchanges.append(exchange)
        self._reply(exchange)

    do_OPTIONS = do_PUT = do_GET

    def _reply(self, exchange):
        if not exchange.stalls or exchange.cut_at is not None:
            self.send_response(exchange.status)
            for name, value in {**exchange.headers, "Content-Length": len(exchange.body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(exchange.body[: exchange.cut_at])
        if exchange.stalls:
            self.server.closing.wait()
        self.close_connection |= exchange.stalls or exchange.cut_at is not None or self.command == "PUT"

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder, fault=None, prefix="/"):
    with Host(folder, fault, prefix) as host:
        threading.Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield host
        finally:
            host.closing.set()
            host.shutdown()


# Below the ports that the system hands out, which a client could take before a slow server binds.
_PORTS = itertools.count(10_000, 2)
_reservations = []


def free_ports(count):
    """Each is reserved by holding the port after it, which keeps other workers and other runs away."""
    ports = []
    while len(ports) < count:
        with suppress(OSError):
            port = next(_PORTS)
            _reservations.append(socket.create_server(("127.0.0.1", port + 1)))
            socket.create_server(("127.0.0.1", port)).close()
            ports.append(port)
    return ports
