"""A query is a generator that yields the chunks it needs next, and is sent them decoded."""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from wholinks.fetch.places import Place
from wholinks.format.chunks import require
from wholinks.format.manifest import Build, DataFile, stream_files


class Stream:
    """The shards of one stream, addressed as if they were one file."""

    def __init__(self, place: Place, build: Build, name: str) -> None:
        self.place = place
        self.files = stream_files(build, name)
        self._starts = list(accumulate((file.size for file in self.files), initial=0))
        self.size = self._starts[-1]

    def in_one_file(self, address: int, length: int) -> bool:
        return bisect_right(self._starts, address) == bisect_right(self._starts, address + length - 1)

    def locate(self, address: int, length: int) -> tuple[DataFile, int]:
        shard = bisect_right(self._starts, address) - 1
        require(
            shard < len(self.files) and address < address + length <= self._starts[shard + 1],
            "a chunk lies outside its file",
        )
        return self.files[shard], address - self._starts[shard]


class Chunk(NamedTuple):
    stream: Stream
    address: int
    length: int
    stamp: int
    kind: Callable[..., Any]
    several: bool = False
    """These bytes are a run of chunks that may be wanted next. Each goes to the cache, under its own stamp."""


type Query[T] = Generator[list[Chunk], list[Any], T]


def together[T](queries: Iterable[Query[T]]) -> Query[list[T]]:
    """Run queries side by side, so that they share their rounds."""
    running: list[tuple[int, Query[T], Any]] = [(number, query, None) for number, query in enumerate(queries)]
    results: list[Any] = [None] * len(running)
    while True:
        wanted: list[Chunk] = []
        waiting = []
        for number, query, decoded in running:
            try:
                chunks = query.send(decoded)
            except StopIteration as finished:
                results[number] = finished.value
            else:
                waiting.append((number, query, len(wanted), len(wanted) + len(chunks)))
                wanted += chunks
        if not waiting:
            return results
        decoded = yield wanted
        running = [(number, query, decoded[start:stop]) for number, query, start, stop in waiting]


def both(first: Query[Any], second: Query[Any]) -> Query[tuple[Any, Any]]:
    one, two = yield from together([first, second])
    return one, two


def ready[T](value: T) -> Query[T]:
    """A query that needs no chunk."""
    yield from ()
    return value
