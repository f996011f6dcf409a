"""How long lists are cut into chunks, for the code that writes a site and the code that reads one back."""

from typing import NamedTuple

import numpy as np

from wholinks.format.layout import HEAD, MOST_TAIL_CHUNKS, SMALLEST_TAIL_CHUNK
from wholinks_build.work.arrays import Offsets


class TailChunks(NamedTuple):
    sizes: Offsets
    counts: Offsets


def tail_chunks_of(lengths: Offsets) -> TailChunks:
    """`layout.tail_chunk_size` and `layout.tail_chunks`, for many lists."""
    tails = np.maximum(lengths - HEAD, 0)
    sizes = np.maximum(SMALLEST_TAIL_CHUNK, (tails + MOST_TAIL_CHUNKS - 1) // MOST_TAIL_CHUNKS)
    return TailChunks(sizes, (tails + sizes - 1) // sizes)
