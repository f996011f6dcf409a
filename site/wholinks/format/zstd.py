"""Decodes one zstd frame at a time."""

from compression import zstd

ZstdError = zstd.ZstdError
frame_size = zstd.get_frame_size


def decompress_frame(frame: bytes | memoryview, limit: int) -> bytes:
    """The content of the frame that the bytes start with. One that is cut short or holds over `limit` is an error."""
    decompressor = zstd.ZstdDecompressor()
    content = decompressor.decompress(frame, limit)
    if not decompressor.eof:
        raise ZstdError
    return content
