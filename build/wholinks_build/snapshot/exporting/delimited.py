"""TSV and CSV. Host names hold nothing that needs quotes."""

from functools import partial
from typing import IO

import numpy as np

from wholinks_build.snapshot.exporting.source import SPARE_BYTES, Source
from wholinks_build.sources.built.fields import Lines
from wholinks_build.sources.built.links import Links
from wholinks_build.work.arrays import Bytes, Ids, Offsets, offsets_of
from wholinks_build.work.kernel import inlined, kernel
lazy from wholinks_build.snapshot.exporting import columns

_BLOCK = np.dtype([("bytes", np.uint8, SPARE_BYTES)])


def write_delimited(separator: str, source: Source, file: IO[bytes]) -> None:
    if source.only_hosts:
        file.write(f"{separator.join(columns.HOSTS.names)}\n".encode())
        for cards in source.hosts():
            host, *figures = columns.host_table(cards._replace(names=_as_cells(cards.names))).columns
            file.write(columns.joined(host, *(part for figure in figures for part in (separator, figure)), "\n"))
        return
    cells = source.store(_as_cells(cards.names) for cards in source.hosts())
    if separator == ",":
        file.write(b"source,target\n")
    for lines in source.links(partial(_lines, cells, ord(separator))):
        file.write(lines.data)


def _as_cells(names: Lines) -> Lines:
    """Two slashes go before a name that a spreadsheet would run as a formula, or that could pass for a number."""
    text, starts = names
    needs_slashes = (text[starts[:-1]] == ord("-")) | ~np.logical_or.reduceat(text == ord("."), starts[:-1])
    if not needs_slashes.any():
        return names
    places = np.repeat(starts[:-1][needs_slashes], 2)
    return Lines(np.insert(text, places, ord("/")), starts + 2 * offsets_of(needs_slashes))


def _lines(cells: Lines, separator: int, links: Links) -> Bytes:
    # Looking all targets up first lets their misses of the processor's cache overlap.
    target_starts, target_sizes = np.empty((2, len(links.owners)), np.int64)
    size = _look_up(cells.starts, *links, target_starts, target_sizes)
    text = np.empty(size + SPARE_BYTES, np.uint8)
    _join(_blocks(cells.text), cells.starts, links.owners, target_starts, target_sizes, separator, _blocks(text), text)
    return text[:size]


def _blocks(text: Bytes) -> np.ndarray:
    """Block `i` is the bytes from byte `i` on, and is copied by one instruction."""
    return np.ndarray(len(text) - SPARE_BYTES + 1, _BLOCK, text, strides=(1,))


@kernel
def _look_up(starts: Offsets, sources: Ids, targets: Ids, target_starts: Offsets, target_sizes: Offsets) -> int:
    """Returns the size of all the lines."""
    size = 0
    for link in range(len(sources)):
        source, target = np.uint64(sources[link]), np.uint64(targets[link])
        target_starts[link] = starts[target]
        target_sizes[link] = starts[target + np.uint64(1)] - starts[target]
        size += target_sizes[link] + starts[source + np.uint64(1)] - starts[source]
    return size


@kernel
def _join(
    cells: np.ndarray,
    starts: Offsets,
    sources: Ids,
    target_starts: Offsets,
    target_sizes: Offsets,
    separator: int,
    blocks: np.ndarray,
    text: Bytes,
) -> None:
    end = 0
    for link in range(len(sources)):
        source = np.uint64(sources[link])
        end = _append(cells, starts[source], starts[source + np.uint64(1)] - starts[source], blocks, end)
        text[np.uint64(end - 1)] = separator
        end = _append(cells, target_starts[link], target_sizes[link], blocks, end)


@inlined
def _append(cells: np.ndarray, start: int, size: int, blocks: np.ndarray, end: int) -> int:
    """What it copies past the cell's end is written over by the next."""
    blocks[np.uint64(end)] = cells[np.uint64(start)]
    done = SPARE_BYTES
    while done < size:
        blocks[np.uint64(end + done)] = cells[np.uint64(start + done)]
        done += SPARE_BYTES
    return end + size
