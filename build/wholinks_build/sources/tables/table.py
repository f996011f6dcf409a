"""What every format of link list is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa

from wholinks_build.work.arrays import Bytes, Offsets, frozen, offsets_of

HEAD_ROWS = 200
# The interner reads four words from a cell's start, and one more may begin at its end.
PADDING = bytes(5 * 8)


@dataclass(frozen=True)
class Cells:
    """Cell `i` is `data[starts[i]:stops[i]]`. Kernels read past a cell's end, so `data` ends in `PADDING`."""

    data: Bytes
    starts: Offsets
    stops: Offsets
    bare: bool = False
    """No cell holds a URL's path or a space, so there is nothing to cut off."""
    nulls: NDArray[np.bool_] | None = None
    """Where the format tells a cell that is not there from an empty one. Such a cell is empty too."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Cells:
        encoded = [text.encode(errors="replace") for text in texts]
        offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return cls(np.frombuffer(b"".join([*encoded, PADDING]), np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def with_nulls(cls, texts: Sequence[str | None]) -> Cells:
        return replace(cls.of([text or "" for text in texts]), nulls=np.array([text is None for text in texts], bool))

    @classmethod
    def from_arrow(cls, column: Any) -> Cells:
        texts = column if pa.types.is_binary(column.type) else column.cast(pa.large_string())
        texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        texts = texts.cast(pa.large_binary())
        _, offsets, data = (texts.fill_null(b"") if texts.null_count else texts).buffers()
        offsets = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1].copy()
        nulls = texts.is_null().to_numpy(zero_copy_only=False) if texts.null_count else None
        return cls(np.frombuffer(b"".join([data or b"", PADDING]), np.uint8), offsets[:-1], offsets[1:], nulls=nulls)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> str:
        return self.data[self.starts[row] : self.stops[row]].tobytes().decode(errors="replace")

    def texts(self, errors: str = "replace") -> list[str]:
        data, places = self.data.data, zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        return [str(data[start:stop], "utf-8", errors) for start, stop in places]

    def take(self, rows: Any) -> Cells:
        nulls = None if self.nulls is None else self.nulls[rows]
        return Cells(self.data, self.starts[rows], self.stops[rows], self.bare, nulls)

    @property
    def words(self) -> Any:
        """Item `i` is the 8 bytes from `data[i]` on, as one number."""
        return frozen(np.ndarray((len(self.data) - 7,), np.uint64, self.data.data, strides=(1,)))


@dataclass(frozen=True)
class Rows:
    columns: list[Cells]
    place: Callable[[int], str]
    """A row's file and line, for messages. It may be slow."""
    too_wide: NDArray[np.bool_] | None = None
    """Where a row with too many cells is no error. All its columns but the first are then empty."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], wanted: Sequence[int], place: Callable[[int], str]) -> Rows:
        return cls([Cells.of([row[at] if at < len(row) else "" for row in rows]) for at in wanted], place)


@dataclass(frozen=True)
class Layout:
    """Where a table's data lies."""

    skip: int
    """The rows of the head that come before the data."""
    wanted: tuple[int, ...]
    width: int
    header: Sequence[str] | None
    ends: int = 2
    """So many of the wanted columns, from the first on, hold hosts or ids."""


Batch = Callable[[], Rows]
"""Parses a piece of a table. Any thread may call it, so only fetching the pieces is serial."""


@dataclass(frozen=True)
class Table:
    label: str
    head: list[list[str]]
    """The first rows, with titles, comments and empty ones."""
    batches: Callable[[Layout], Iterator[Batch]]
    columns: tuple[str, str] | None = None
    """The link's ends, where the format fixes them."""
    nodes: Table | None = None
    """The nodes that the file declares."""
    optional: bool = False
    """One of several sheets, which need not all hold links."""
    named: bool = False
    """The first row is known to be a header."""
    spaced: bool = False
    """Only spaces separate its cells, as they do the words of any text."""


def cell_text(value: object) -> str:
    """A value from JSON, Parquet or a sheet, as CSV would have it. Sheets hold every number as a float."""
    is_nan = value != value
    if value is None or is_nan:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
