"""Fetches one whole file: gently, and on from wherever a cut left it."""

import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import urllib3

from wholinks.drivers.http import pool_for
from wholinks.errors import DataError, InputError
from wholinks_build.work.files import draft_name, put_in_place
from wholinks_build.work.progress import say

# Seconds before each new try. Common Crawl asks for no more than one a second.
WAITS = (1, 1, 2, 4, 8, 16, 32, 60, 60, 60)
# A 403 is either a rate limit or a missing file, and only time tells which.
FEW_TRIES = 5
_BETWEEN_REQUESTS = 0.11


class MissingError(InputError):
    def __init__(self, url: str, http_status: int) -> None:
        self.is_certain = http_status == 404
        doubt = "" if self.is_certain else ", or the server is limiting requests"
        super().__init__(f"{url} is missing{doubt} (status {http_status}).")


class UnreachableError(DataError):
    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"Cannot fetch {url}: {cause}. The same command goes on from here.")


def download(url: str, path: Path, advance: Callable[[int], object] = int, tries: int = len(WAITS) + 1) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = draft_name(path)
    unfinished.touch()
    advance(unfinished.stat().st_size)
    failures = 0
    while True:
        time.sleep(WAITS[failures - 1] if failures else _BETWEEN_REQUESTS)
        before = unfinished.stat().st_size
        try:
            status = _go_on(url, unfinished, advance)
        except urllib3.exceptions.HTTPError as error:
            status, cause = 0, f"the connection failed ({getattr(error, 'reason', error)})"
        else:
            cause = f"status {status}" if status not in (200, 206) else "it sent an error page in its place"
            if status in (200, 206) and _looks_right(unfinished, path):
                put_in_place(unfinished, path)
                return
            if status in (200, 206, 416):
                unfinished.write_bytes(b"")
        # A try that brought bytes was no failure of the server's.
        failures = 1 if unfinished.stat().st_size > before else failures + 1
        if status == 404 or (status == 403 and failures >= FEW_TRIES):
            raise MissingError(url, status)
        if failures >= tries:
            raise UnreachableError(url, cause)
        if failures > 2:
            say(f"{PurePosixPath(url).name}: {cause}. Trying again in {WAITS[failures - 1]} s.")


def _go_on(url: str, unfinished: Path, advance: Callable[[int], object]) -> int:
    have = unfinished.stat().st_size
    headers = {"User-Agent": "wholinks", "Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    retries = urllib3.Retry(total=5, connect=0, read=0, other=0, respect_retry_after_header=False)
    with (
        pool_for(url) as pool,
        pool.request("GET", url, headers=headers, timeout=60, retries=retries, preload_content=False) as reply,
    ):
        if reply.status in (200, 206):
            resumed = reply.status == 206
            if resumed and not reply.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
                return 416
            with unfinished.open("ab" if resumed else "wb") as file:
                while piece := reply.read1(1 << 20, decode_content=False):
                    advance(file.write(piece))
        return reply.status


def _looks_right(unfinished: Path, path: Path) -> bool:
    with unfinished.open("rb") as file:
        start = file.read(2)
    return start == b"\x1f\x8b" if path.suffix == ".gz" else not start.startswith(b"<")
