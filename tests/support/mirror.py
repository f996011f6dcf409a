"""Common Crawl's servers on a bad day."""

import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def bad_mirror(files, takes_ranges=True):
    """Its URL, and the bytes that it sent of each path. Each file meets a 503, a 403 and a cut before it comes whole.

    A number in the place of a file is the status that it always gets.
    """
    tries, sent = Counter(), Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tries[self.path] += 1
            data = files.get(self.path)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if takes_ranges else 0
            status = 403 if data is None else {1: 503, 2: 403}.get(tries[self.path], 206 if start else 200)
            if isinstance(data, int):
                status = data
            body = data[start:] if status < 300 else b"<Error>SlowDown</Error>"
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if status == 206:
                self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
            self.end_headers()
            body = body[: len(body) // 2] if tries[self.path] == 3 else body
            sent[self.path] += len(body) * (status < 300)
            # A client that only looks whether the file is there hangs up.
            with suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", sent
        server.shutdown()
