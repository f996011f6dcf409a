"""Runs the server that delays and throttles."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent


class Server:
    def __init__(self, process, scheme):
        self._process = process
        self.url = f"{scheme}://127.0.0.1:{int(process.stdout.readline())}/"

    def traffic(self):
        """`requests`, `bytes`, and the `data` among those bytes, since the last call."""
        print(file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


@contextmanager
def serving(folder, delay=0, megabits=0, http2=False):
    """`delay` is in milliseconds a request. No `megabits` means no limit."""
    pem = folder / "server.pem"
    if http2 and not pem.exists():
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
        subprocess.run(["openssl", *request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    command = ["node", HERE / "server.mjs", folder, str(delay), str(megabits), *[pem] * http2]
    # It ends when its standard input is closed.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Server(process, "https" if http2 else "http")
