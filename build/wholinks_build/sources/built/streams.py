"""A graph's streams from start to end, out of whole shards that are checked against the manifest."""

from collections import deque
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wholinks.errors import DataError
from wholinks.format.chunks import require
from wholinks.format.fields import DamagedChunkError, open_frame
from wholinks.format.layout import PIECE_SHIFT, Kind, stamp
from wholinks.format.manifest import stream_files
from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks_build.work.arrays import Offsets, offsets_of
from wholinks_build.work.batches import in_batches

_BYTES_A_ROUND = 4 << 20


class StreamReader:
    def __init__(self, site: SiteReader, graph: Graph, name: str) -> None:
        files = stream_files(graph.entry["data"], name)
        self.build = int(graph.entry["data"]["id"], 16)
        self.file_names = [site.place.describe(file.name) for file in files]
        self.file_starts = offsets_of(np.array([file.size for file in files], np.int64))
        self._unread = chain.from_iterable(
            map(site.read_files, in_batches(files, lambda file: file.size, _BYTES_A_ROUND))
        )
        self._held: deque[tuple[int, memoryview]] = deque()
        self._read_up_to = 0

    def require_within(self, address: int) -> None:
        require(address <= int(self.file_starts[-1]), "a chunk lies outside its file")

    def read(self, start: int, stop: int) -> Stretch:
        """No stretch may start before the one before it."""
        self.require_within(stop)
        while self._read_up_to < stop:
            content = memoryview(next(self._unread))
            self._held.append((self._read_up_to, content))
            self._read_up_to += len(content)
        while len(self._held) > 1 and self._held[1][0] <= start:
            self._held.popleft()
        require(not self._held or self._held[0][0] <= start, "the directory is out of order")
        parts = [content[max(0, start - at) : max(0, stop - at)] for at, content in self._held]
        return Stretch(self, start, b"".join(parts))


@dataclass(frozen=True)
class Stretch:
    """A part of a stream. Any thread may open its chunks."""

    stream: StreamReader
    start: int
    data: bytes

    def chunks(
        self, kind: Kind, numbers: Offsets, addresses: Offsets, sizes: Offsets, pieces: Offsets | int = 0
    ) -> list[bytes]:
        """The contents of those chunks, each checked as any reader checks it."""
        stream, starts = self.stream, addresses - self.start
        require(((sizes > 0) & (starts + sizes <= len(self.data))).all(), "a chunk lies outside its file")
        files = np.searchsorted(stream.file_starts, addresses, "right") - 1
        require((addresses + sizes <= stream.file_starts[files + 1]).all(), "a chunk lies outside its file")
        first, view = stamp(stream.build, kind), memoryview(self.data)
        places = (pieces << PIECE_SHIFT) | numbers
        contents: list[bytes] = []
        try:
            for place, start, stop in zip(places.tolist(), starts.tolist(), (starts + sizes).tolist(), strict=True):
                contents.append(open_frame(view[start:stop], first ^ place))
        except DamagedChunkError as error:
            raise DataError(f"{stream.file_names[files[len(contents)]]} is damaged: {error}.") from None
        return contents
