"""A zstd file as a stream. `zstandard.open` would take one that is cut short for whole."""

import io
from collections.abc import Iterator
from typing import IO, Any

import zstandard

# A decompressor's output cannot be capped, so its input is. This much unpacks to 32 MiB at most.
_PIECE = 1 << 10


class ZstdStream(io.RawIOBase):
    """Reads every frame. Like `gzip.open`, it raises `EOFError` where the last is cut short."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._pieces = _unpacked_pieces(packed)
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        return count


def _unpacked_pieces(packed: IO[bytes]) -> Iterator[bytes]:
    """None of them is empty."""
    decompressor = zstandard.ZstdDecompressor()
    left_over = b""
    while left_over or (left_over := packed.read(_PIECE)):
        frame = decompressor.decompressobj()
        while not frame.eof:
            piece, left_over = left_over or packed.read(_PIECE), b""
            if not piece:
                raise EOFError
            if unpacked := frame.decompress(piece):
                yield unpacked
        left_over = frame.unused_data
