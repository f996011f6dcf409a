"""Fetches one whole file, to the disk or as a stream: gently, and on from wherever a cut left it."""

import io
import time
from collections.abc import Buffer, Callable, Generator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

lazy import urllib3

from wholinks.errors import DataError, InputError
from wholinks_build.work.files import draft_name, put_in_place
from wholinks_build.work.progress import say
lazy from wholinks.drivers.http import pool_for

# Seconds before each new try. Common Crawl asks for no more than one a second.
WAITS = (1, 1, 2, 4, 8, 16, 32, 60, 60, 60)
# A 403 is either a rate limit or a missing file, and only time tells which.
FEW_TRIES = 5
_ALL_TRIES = len(WAITS) + 1
_BETWEEN_REQUESTS = 0.11
_CANNOT_GO_ON = 416
_GZIP_START = b"\x1f\x8b"


class MissingError(InputError):
    def __init__(self, url: str, http_status: int) -> None:
        self.is_certain = http_status == 404
        doubt = "" if self.is_certain else ", or the server is limiting requests"
        super().__init__(f"{url} is missing{doubt} (status {http_status}).")


class UnreachableError(DataError):
    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"Cannot fetch {url}: {cause}. The same command goes on from here.")


class _Piece(NamedTuple):
    start: int
    """Its place in the file. That goes back to 0 where the server cannot go on from a cut."""
    data: bytes
    file_size: int
    """0 if the server does not say."""


def download(url: str, path: Path, advance: Callable[[int], object] = int, tries: int = _ALL_TRIES) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = draft_name(path)
    with unfinished.open("ab") as file:
        advance(file.tell())
        for piece in _pieces(url, file.tell(), tries):
            if not piece.start:
                file.truncate(0)
            advance(file.write(piece.data))
    put_in_place(unfinished, path)


@dataclass(frozen=True)
class RemoteFile:
    """A file that is read from its server each time, and never stored."""

    url: str

    def __str__(self) -> str:
        return self.url

    @property
    def name(self) -> str:
        return PurePosixPath(self.url).name

    def require(self) -> None:
        with RemoteReader(self.url) as reader:
            reader.read(1)


class RemoteReader(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.size = 0
        """Known from the first read on, if the server tells it."""
        self._pieces, self._held, self._position = _pieces(url, 0, _ALL_TRIES), memoryview(b""), 0

    def readinto(self, buffer: Buffer) -> int:
        while not self._held:
            if (piece := next(self._pieces, None)) is None:
                return 0
            self._held, self.size = memoryview(piece.data)[self._position - piece.start :], piece.file_size
        target = memoryview(buffer)
        count = min(len(target), len(self._held))
        target[:count], self._held = self._held[:count], self._held[count:]
        self._position += count
        return count

    def close(self) -> None:
        self._pieces.close()
        super().close()


def _pieces(url: str, have: int, tries: int) -> Generator[_Piece]:
    """The file from the byte `have` to its end."""
    failures, furthest = 0, have
    while True:
        time.sleep(WAITS[failures - 1] if failures else _BETWEEN_REQUESTS)
        status = 0
        try:
            for piece in _reply(url, have):
                have = piece.start + len(piece.data)
                yield piece
            return
        except urllib3.exceptions.HTTPError as error:
            cause = f"the connection failed ({getattr(error, 'reason', error)})"
        except _BadReplyError as error:
            status, cause = error.status, str(error)
        # A try that brought new bytes was no failure of the server's.
        failures = 1 if have > furthest else failures + 1
        furthest = max(furthest, have)
        if status == _CANNOT_GO_ON:
            have = 0
        if status == 404 or (status == 403 and failures >= FEW_TRIES):
            raise MissingError(url, status)
        if failures >= tries:
            raise UnreachableError(url, cause)
        if failures > 2:
            say(f"{PurePosixPath(url).name}: {cause}. Trying again in {WAITS[failures - 1]} s.")


class _BadReplyError(Exception):
    def __init__(self, status: int, cause: str = "") -> None:
        self.status = status
        super().__init__(cause or f"status {status}")


def _reply(url: str, have: int) -> Generator[_Piece]:
    headers = {"User-Agent": "wholinks", "Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    retries = urllib3.Retry(total=5, connect=0, read=0, other=0, respect_retry_after_header=False)
    with (
        pool_for(url) as pool,
        pool.request("GET", url, headers=headers, timeout=60, retries=retries, preload_content=False) as reply,
    ):
        if reply.status not in (200, 206):
            raise _BadReplyError(reply.status)
        if reply.status == 206 and not reply.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
            raise _BadReplyError(_CANNOT_GO_ON)
        start = have if reply.status == 206 else 0
        size = start + reply.length_remaining if reply.length_remaining else 0
        data = reply.read(len(_GZIP_START), decode_content=False)
        if not start and (data != _GZIP_START if url.endswith(".gz") else data.startswith(b"<")):
            raise _BadReplyError(reply.status, "it sent an error page in its place")
        while data:
            yield _Piece(start, data, size)
            start += len(data)
            data = reply.read1(1 << 20, decode_content=False)
