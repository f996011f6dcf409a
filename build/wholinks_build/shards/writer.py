"""Cuts a stream of frames into shard files, never within a frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from isal.isal_zlib import crc32

from wholinks.format.layout import shard_name
from wholinks.format.manifest import Build, Shards
from wholinks_build.work.arrays import Offsets, offsets_of


@dataclass(frozen=True)
class Frames:
    data: bytes
    bounds: Offsets

    @classmethod
    def of(cls, frames: list[bytes]) -> Frames:
        return cls(b"".join(frames), offsets_of(np.array([len(frame) for frame in frames if frame], np.int64)))


class ShardWriter:
    def __init__(self, site: Path, build: Build, stream: str, shard_size: int) -> None:
        """Records each shard in `build`. A frame larger than `shard_size` has a shard to itself."""
        self._site = site
        self._build = build
        self._stream = stream
        self._shard_size = shard_size
        self._shards: Shards = {"sizes": [], "crc32": []}
        build["streams"][stream] = self._shards
        self._room = 0
        self._frames_in_first: int | None = None

    def end_shard_after(self, frames: int) -> None:
        """Make the first shard hold just that many frames, whatever their size."""
        self._frames_in_first = frames

    def append(self, frames: Frames) -> None:
        bounds, at = frames.bounds, 0
        while at < len(bounds) - 1:
            if self._frames_in_first:
                stop = min(at + self._frames_in_first, len(bounds) - 1)
                self._frames_in_first -= stop - at
                self._write(memoryview(frames.data)[bounds[at] : bounds[stop]], fresh=not self._shards["sizes"])
            else:
                fresh = bounds[at + 1] - bounds[at] > self._room
                room = self._shard_size if fresh else self._room
                stop = max(at + 1, int(np.searchsorted(bounds, bounds[at] + room, "right")) - 1)
                self._room = room - int(bounds[stop] - bounds[at])
                self._write(memoryview(frames.data)[bounds[at] : bounds[stop]], bool(fresh))
            at = stop

    def _write(self, data: memoryview, fresh: bool) -> None:
        sizes, checksums = self._shards["sizes"], self._shards["crc32"]
        if fresh:
            sizes.append(0)
            checksums.append(0)
        path = self._site / shard_name(self._build["id"], self._stream, len(sizes) - 1, self._build["extension"])
        if fresh:
            path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb" if fresh else "ab") as file:
            file.write(data)
        sizes[-1] += len(data)
        checksums[-1] = crc32(data, checksums[-1])
