"""The guards around a chunk's zstd frame, which hold whichever library decodes it."""

import random
import tracemalloc

import pytest
import zstandard

from wholinks.format.fields import DamagedChunkError, open_frame, open_frames
from wholinks.format.layout import LARGEST_DECODED_CHUNK

STAMP = (7).to_bytes(8, "little")
PADDING = b"\x50\x2a\x4d\x18\x04\0\0\0" + bytes(4)
# zstd stores these as raw, repeated and compressed blocks.
BODIES = [b"", random.Random(1).randbytes(200_000), bytes(400_000), b"example.org\n" * 30]

with_and_without_size = pytest.mark.parametrize("states_size", [True, False])


def packed(body, states_size=True, checksum=True):
    return zstandard.ZstdCompressor(write_checksum=checksum, write_content_size=states_size).compress(STAMP + body)


def refused(frames):
    with pytest.raises(DamagedChunkError):
        open_frame(frames, 7)
    with pytest.raises(DamagedChunkError):
        list(open_frames(frames))


@with_and_without_size
def test_frames_are_read_alone_with_padding_and_in_a_run(states_size):
    frames = [packed(body, states_size) for body in BODIES]
    assert [open_frame(frame + PADDING, 7) for frame in frames] == [STAMP + body for body in BODIES]
    assert list(open_frames(memoryview(b"".join(frames)))) == [(7, STAMP + body) for body in BODIES]


@with_and_without_size
def test_a_frame_that_is_cut_changed_or_without_a_checksum_is_refused(states_size):
    frame = packed(BODIES[-1], states_size)
    for length in range(1, len(frame)):
        refused(frame[:length])
    refused(frame[:-1] + bytes([frame[-1] ^ 1]))
    refused(packed(BODIES[-1], states_size, checksum=False))
    refused(PADDING + frame)


@with_and_without_size
def test_a_frame_past_the_limit_is_refused_in_little_memory(states_size):
    largest = bytes(LARGEST_DECODED_CHUNK - len(STAMP))
    assert open_frame(packed(largest, states_size), 7) == STAMP + largest
    refused(packed(largest + b"\0", states_size))
    bomb = packed(bytes(16 * LARGEST_DECODED_CHUNK), states_size)
    tracemalloc.start()
    try:
        refused(bomb)
        assert tracemalloc.get_traced_memory()[1] < 5 * LARGEST_DECODED_CHUNK
    finally:
        tracemalloc.stop()
