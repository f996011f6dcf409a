"""A zstd file as a stream. `zstandard.open` would take one that is cut short for whole."""

import io
from collections.abc import Iterator
from typing import IO, Any

import zstandard

from wholinks_build.sources.limits import LARGEST_DICTIONARY, MIB

FRAME = b"\x28\xb5\x2f\xfd"
DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"
"""The skippable frame in which a `.warc.zst` begins with its dictionary."""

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
    left_over, dictionary = packed.read(len(DICTIONARY_FRAME)), None
    if left_over == DICTIONARY_FRAME:
        left_over, dictionary = b"", _dictionary(packed)
    decompressor = zstandard.ZstdDecompressor(dictionary)
    while left_over or (left_over := packed.read(_PIECE)):
        frame = decompressor.decompressobj()
        while not frame.eof:
            piece, left_over = left_over or packed.read(_PIECE), b""
            if not piece:
                raise EOFError
            if unpacked := frame.decompress(piece):
                yield unpacked
        left_over = frame.unused_data


def _dictionary(packed: IO[bytes]) -> zstandard.ZstdCompressionDict:
    size = int.from_bytes(packed.read(4), "little")
    content = packed.read(min(size, LARGEST_DICTIONARY))
    is_packed = content.startswith(FRAME)
    if size > LARGEST_DICTIONARY or (is_packed and zstandard.frame_content_size(content) > LARGEST_DICTIONARY):
        raise zstandard.ZstdError(f"its dictionary is over the limit of {LARGEST_DICTIONARY // MIB} MiB")
    if not content or len(content) < size:
        raise EOFError
    return zstandard.ZstdCompressionDict(zstandard.decompress(content, LARGEST_DICTIONARY) if is_packed else content)
