"""From a zstd frame to its fields: arrays of numbers, stored one byte plane after another.

Any bytes either decode or raise `DamagedChunkError`.
"""

from array import array
from collections.abc import Iterator, Sequence

from wholinks.errors import DataError
from wholinks.format.layout import LARGEST_DECODED_CHUNK, MOST_FIELD_VALUES
from wholinks.format.zstd import ZstdError, decompress_frame, frame_size

Field = Sequence[int]
_HAS_CHECKSUM = 0b100
_MOST_FIELDS = 16


class DamagedChunkError(DataError):
    """Bytes that are not the chunk that was asked for."""


def open_frame(frame: bytes | memoryview, stamp: int) -> bytes:
    """The checked content of the frame that `frame` starts with. Padding may follow it."""
    content = _inflate(frame)
    if content[:8] != stamp.to_bytes(8, "little"):
        raise DamagedChunkError("a chunk belongs to another build or another place")
    return content


def open_frames(frames: bytes | memoryview) -> Iterator[tuple[int, bytes]]:
    """The stamp and the content of each of a run of frames."""
    while frames:
        content = _inflate(frames)
        yield int.from_bytes(content[:8], "little"), content
        frames = frames[frame_size(frames) :]


def _inflate(frame: bytes | memoryview) -> bytes:
    try:
        content = decompress_frame(frame, LARGEST_DECODED_CHUNK)
    except ZstdError:
        raise DamagedChunkError("a chunk is not valid zstd, is cut short or too large, or fails its checksum") from None
    if not content or not frame[4] & _HAS_CHECKSUM:
        raise DamagedChunkError("a chunk is empty or has no checksum")
    return content


def read_fields(content: bytes) -> list[Field]:
    fields: list[Field] = []
    at = 8
    while at < len(content):
        header, shift = content[at], 7
        at += 1
        # Each byte's top bit says that another follows, and is replaced by that byte.
        while header >> shift and shift < 28 and at < len(content):
            header += (content[at] - 1) << shift
            shift += 7
            at += 1
        count, width = header >> 4, header & 15
        end = at + count * width
        if width > 8 or end > len(content) or count > MOST_FIELD_VALUES or len(fields) == _MOST_FIELDS:
            raise DamagedChunkError("a chunk has a malformed field")
        if width < 2:
            fields.append(content[at:end] if width else bytes(count))
        else:
            fields.append(_join_planes(content, at, count, width))
        at = end
    return fields


def _join_planes(content: bytes, at: int, count: int, width: int) -> Field:
    size, code = (4, "I") if width <= 4 else (8, "Q")
    joined = bytearray(count * size)
    for plane in range(width):
        joined[plane::size] = content[at + plane * count : at + (plane + 1) * count]
    return array(code, joined)
