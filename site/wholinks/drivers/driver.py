"""Runs a plan by sending each of its requests to the disk or to the network."""

import gc
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from wholinks.fetch.places import is_url
from wholinks.fetch.protocol import Reply, Request

if TYPE_CHECKING:
    from wholinks.drivers.http import HttpClient

# From a file's name in the site, an offset and a length or None, to those bytes. None if there is no such file.
ReadFile = Callable[[str, int, int | None], bytes | None]

_CALLBACKS_AT_ONCE = 16


class Driver:
    def __init__(self) -> None:
        self._http: HttpClient | None = None

    def run[T](self, plan: Generator[Any, list[Reply], T], write: Callable[[str], object] = len) -> T:
        """A plan yields requests. An export also yields text, which goes to `write`."""
        try:
            step = next(plan)
            while True:
                if isinstance(step, str):
                    write(step)
                    step = plan.send([])
                else:
                    step = plan.send(self.send(step))
        except StopIteration as finished:
            result: T = finished.value
            return result

    def send(self, requests: list[Request]) -> list[Reply]:
        remote = [request for request in requests if is_url(request.file)]
        if remote and self._http is None:
            from wholinks.drivers.http import HttpClient  # Its imports would double the time of a local lookup.

            self._http = HttpClient()
        replies = iter(self._http.send(remote) if self._http else [])
        return [next(replies) if is_url(request.file) else _read_file(request) for request in requests]

    def close(self) -> None:
        if self._http:
            self._http.close()
            self._http = None


class CallbackDriver(Driver):
    """For files that only the caller can reach, such as those in a private bucket."""

    def __init__(self, base: str, read: ReadFile) -> None:
        super().__init__()
        self._base, self._read = base, read

    def send(self, requests: list[Request]) -> list[Reply]:
        from concurrent.futures import ThreadPoolExecutor  # Slow to import, and a lookup does without.

        with ThreadPoolExecutor(_CALLBACKS_AT_ONCE) as threads:
            return list(threads.map(self._reply, requests))

    def _reply(self, request: Request) -> Reply:
        body = self._read(request.file.removeprefix(self._base), request.offset, request.length)
        if body is None:
            return Reply(404)
        return Reply(200 if request.length is None else 206, body)


def _read_file(request: Request) -> Reply:
    try:
        with open(request.file, "rb") as file:
            if request.length is None:
                return Reply(200, file.read(min(request.most + 1, os.fstat(file.fileno()).st_size)))
            file.seek(request.offset)
            return Reply(206, file.read(request.length))
    except FileNotFoundError, NotADirectoryError:
        return Reply(404)
    except OSError as error:
        return Reply(0, failure=error.strerror or str(error))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Decoded chunks and rows hold no cycles, and looking for some among millions takes a fifth of the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
