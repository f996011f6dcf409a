"""Arrays that live in flat files."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint32]
Keys = NDArray[np.uint64]
# Stored as uint64 and read as int64, since mixing signed and unsigned 64-bit numbers gives floats.
Offsets = NDArray[np.int64]


def frozen[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A read-only view. Kernels are compiled once for it and for mapped files alike."""
    view = array.view()
    view.flags.writeable = False
    return view


def mapped[Scalar: np.generic](path: Path, dtype: type[Scalar]) -> NDArray[Scalar]:
    """The file as a read-only array. It stays valid when the file is replaced or deleted."""
    with path.open("rb") as file:
        empty = os.fstat(file.fileno()).st_size == 0
        return np.frombuffer(b"" if empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)


def save(path: Path, array: NDArray[Any]) -> None:
    """Unlike `tofile`, this reports a full disk by its error number."""
    path.write_bytes(np.ascontiguousarray(array).data)


def zeros_within[Scalar: np.generic](memory: int, folder: Path, count: int, dtype: type[Scalar]) -> NDArray[Scalar]:
    """Zeros in memory if they take at most `memory` bytes, or else in a nameless file in `folder`."""
    size = count * np.dtype(dtype).itemsize
    if size <= memory:
        return np.zeros(count, dtype)
    with tempfile.TemporaryFile(dir=folder) as file:
        # Written out, because a full disk under a sparse mapping kills the process.
        for start, stop in spans(size, 1 << 20):
            file.write(bytes(stop - start))
        file.flush()
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)


def spans(count: int, step: int) -> list[tuple[int, int]]:
    """`range(count)` cut into half-open pieces of `step`."""
    return [(start, min(start + step, count)) for start in range(0, count, step)]


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def offsets_of(lengths: NDArray[Any]) -> Offsets:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
