"""Copies many stretches of an array end to end: names from their text, or lists from their ids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks_build.work.arrays import Offsets, frozen, offsets_of
from wholinks_build.work.kernel import kernel


def gather[Scalar: np.generic](
    values: NDArray[Scalar], starts: Offsets, lengths: Offsets
) -> tuple[NDArray[Scalar], Offsets]:
    """The pieces, and where each starts among them. Every piece must lie within `values`."""
    offsets = offsets_of(lengths)
    pieces = np.empty(offsets[-1], values.dtype)
    _copy_pieces(frozen(values), frozen(starts), offsets, pieces)
    return pieces, offsets


@kernel
def _copy_pieces(values: NDArray[Any], starts: Offsets, offsets: Offsets, pieces: NDArray[Any]) -> None:
    for piece in range(len(starts)):
        source, target = np.uint64(starts[piece]), np.uint64(offsets[piece])
        for step in range(np.uint64(offsets[piece + 1] - offsets[piece])):
            pieces[target + step] = values[source + step]
