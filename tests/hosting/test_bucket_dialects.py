"""`publish`, against a real S3 server behind a proxy that behaves as other services are reported to."""

import http.client
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from hosting.versions import other_links
from support import inspection
from support.graphs import site_of
from wholinks.errors import DataError
from wholinks_build.hosting.bucket import Bucket, OvertakenError
from wholinks_build.hosting.publish import publish

pytestmark = pytest.mark.servers

REFUSED = (412, "PreconditionFailed")
LOSE_THE_REPLY = "lose the reply"


@contextmanager
def behind_proxy(storage, quirk):
    """`quirk` sees each PUT's path and `If-Match`. It gives a status and a code, `LOSE_THE_REPLY`, or None."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            verdict = quirk(self.path, self.headers.get("If-Match")) if self.command == "PUT" else None
            if isinstance(verdict, tuple):
                return self.reply(verdict[0], f"<Error><Code>{verdict[1]}</Code></Error>".encode())
            with closing(http.client.HTTPConnection(urlsplit(storage.endpoint).netloc)) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                answer = server.getresponse()
                content = answer.read()
            self.close_connection = verdict == LOSE_THE_REPLY
            return None if self.close_connection else self.reply(answer.status, content, answer.getheader("ETag"))

        do_PUT = do_DELETE = do_GET

        def reply(self, status, content, etag=None):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            if etag:
                self.send_header("ETag", etag)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64

    with Proxy(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield Bucket(storage.url, f"http://127.0.0.1:{proxy.server_port}")
        finally:
            proxy.shutdown()


def ceph():
    return lambda _, etag: REFUSED if etag and etag.startswith('"') else None


def r2():
    written = {}

    def quirk(path, etag):
        if etag and not etag.startswith('"'):
            return 400, "InvalidArgument"
        if path in written and time.monotonic() - written[path] < 1:
            return 429, "TooManyRequests"
        written[path] = time.monotonic()
        return None

    return quirk


def losing_replies():
    lost = set()

    def quirk(path, etag):
        if path.endswith(("/wholinks.json", "/wholinks-files.json")) and (path, bool(etag)) not in lost:
            lost.add((path, bool(etag)))
            return LOSE_THE_REPLY
        return None

    return quirk


@pytest.mark.parametrize("service", [ceph, r2, losing_replies])
def test_later_publishes_add_their_releases(storage, tmp_path, service):
    sites = [site_of(other_links(number), tmp_path / str(number), f"month-{number}") for number in (1, 2)]
    with behind_proxy(storage, service()) as bucket:
        for site in [*sites, sites[1]]:
            publish(site, bucket)
    assert inspection.releases_of(storage.public) == {"month-2": other_links(2), "month-1": other_links(1)}


def test_an_unquoted_etag_still_guards_against_another_writer(storage):
    def overtaking(_, etag):
        if etag.startswith('"'):
            return REFUSED
        return storage.write("file", b"theirs")

    storage.write("file", b"old")
    with behind_proxy(storage, overtaking) as bucket, pytest.raises(OvertakenError):
        bucket.put("file", b"ours", "text/plain", "no-cache", IfMatch=bucket.get("file")[1])
    assert storage.read("file") == b"theirs"


def test_a_server_that_refuses_every_condition_is_not_taken_for_another_publish(storage):
    storage.write("file", b"old")
    with behind_proxy(storage, lambda *_: REFUSED) as bucket, pytest.raises(DataError, match="conditional writes"):
        bucket.put("file", b"ours", "text/plain", "no-cache", IfMatch=bucket.get("file")[1])
    assert storage.read("file") == b"old"
