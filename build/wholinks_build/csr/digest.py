"""One checksum over an index's data files. A site's build id comes from it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from wholinks_build.work.arrays import mapped, spans
from wholinks_build.work.workers import Workers

_SEGMENT = 64 << 20


def digest_of(folder: Path, sizes: Mapping[str, int], workers: Workers) -> str:
    segments = [(folder / name, *span) for name in sorted(sizes) for span in spans(sizes[name], _SEGMENT)]
    digest = xxh3_128("".join(f"{name} {sizes[name]}\n" for name in sorted(sizes)).encode())
    for part in workers.map(_segment_digest, segments, "Checksumming"):
        digest.update(part)
    return digest.hexdigest()


def _segment_digest(segment: tuple[Path, int, int]) -> bytes:
    path, start, stop = segment
    digest = xxh3_128()
    digest.update(mapped(path, np.uint8)[start:stop].data)
    return digest.digest()
