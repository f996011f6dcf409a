"""Runs a plan by sending each of its requests to the disk or to the network."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from wholinks.fetch.places import is_url
from wholinks.fetch.protocol import Plan, Reply, Request

if TYPE_CHECKING:
    from wholinks.drivers.http import HttpClient

T = TypeVar("T")


class Driver:
    def __init__(self) -> None:
        self._http: HttpClient | None = None

    def run(self, plan: Plan[T]) -> T:
        try:
            requests = next(plan)
            while True:
                requests = plan.send(self.send(requests))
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


def _read_file(request: Request) -> Reply:
    try:
        with open(request.file, "rb") as file:
            if request.length is None:
                return Reply(200, file.read(min(request.most + 1, os.fstat(file.fileno()).st_size)))
            file.seek(request.offset)
            return Reply(206, file.read(request.length))
    except (FileNotFoundError, NotADirectoryError):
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
