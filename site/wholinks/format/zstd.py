"""Decodes zstd frames: with the standard library from Python 3.14 on, and before that with `zstandard`.

`decompress_frame` gives the content of the frame that some bytes start with. It raises `ZstdError` if the frame is
invalid, cut short or holds more than `limit` bytes. `frame_size` measures a frame that has passed it.
"""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd

    ZstdError = zstd.ZstdError
    frame_size = zstd.get_frame_size

    def decompress_frame(frame: bytes | memoryview, limit: int) -> bytes:
        decompressor = zstd.ZstdDecompressor()
        content = decompressor.decompress(frame, limit)
        if not decompressor.eof:
            raise ZstdError
        return content

else:
    import zstandard

    ZstdError = zstandard.ZstdError

    def decompress_frame(frame: bytes | memoryview, limit: int) -> bytes:
        # `max_output_size` binds only a frame that does not state its size.
        if limit < zstandard.get_frame_parameters(frame).content_size < zstandard.CONTENTSIZE_UNKNOWN:
            raise ZstdError
        return zstandard.ZstdDecompressor().decompress(frame, max_output_size=limit)

    def frame_size(frame: bytes | memoryview) -> int:
        """`zstandard` cannot tell it, so this steps over the blocks (RFC 8878, section 3.1.1.2)."""
        size, is_last = zstandard.frame_header_size(frame), 0
        while not is_last:
            header = int.from_bytes(frame[size : size + 3], "little")
            is_last, repeats_one_byte, length = header & 1, (header & 0b110) == 0b010, header >> 3
            size += 3 + (1 if repeats_one_byte else length)
        checksum_size = 4 if zstandard.get_frame_parameters(frame).has_checksum else 0
        return size + checksum_size
