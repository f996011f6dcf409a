"""Many reversed names in two flat arrays, as `names.dat` and `names.off` hold them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wholinks.names import range_under
from wholinks_build.work.arrays import Bytes, Offsets, frozen, mapped, offsets_of, save
from wholinks_build.work.kernel import kernel
from wholinks_build.work.pieces import gather

_DOT = ord(".")


class NameTable:
    """Name `i` is `data[offsets[i]:offsets[i + 1]]`. A slice shares `data`, so offsets need not start at 0."""

    def __init__(self, data: Bytes, offsets: Offsets) -> None:
        self.data = frozen(data)
        self.offsets = frozen(offsets)

    @classmethod
    def of(cls, keys: Iterable[str]) -> NameTable:
        encoded = [key.encode() for key in keys]
        return cls(
            np.frombuffer(b"".join(encoded), np.uint8), offsets_of(np.array([len(key) for key in encoded], np.int64))
        )

    @classmethod
    def open(cls, stem: Path) -> NameTable:
        return cls(mapped(Path(f"{stem}.dat"), np.uint8), mapped(Path(f"{stem}.off"), np.int64))

    @classmethod
    def joined(cls, tables: Sequence[NameTable]) -> NameTable:
        if len(tables) == 1:
            return tables[0]
        return cls(np.concatenate([t.text for t in tables]), offsets_of(np.concatenate([t.lengths for t in tables])))

    def save(self, stem: Path) -> Path:
        save(Path(f"{stem}.dat"), self.text)
        save(Path(f"{stem}.off"), self.offsets - self.offsets[0])
        return stem

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> str:
        return self.data[self.offsets[number] : self.offsets[number + 1]].tobytes().decode(errors="replace")

    @property
    def text(self) -> Bytes:
        return self.data[self.offsets[0] : self.offsets[-1]]

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def slice(self, start: int, stop: int) -> NameTable:
        return NameTable(self.data, self.offsets[start : stop + 1])

    def copy(self) -> NameTable:
        """The same names, free of the file that they were mapped from."""
        return NameTable(self.text.copy(), self.offsets - self.offsets[0])

    def take(self, numbers: NDArray[Any]) -> NameTable:
        starts = self.offsets[:-1][numbers]
        return self.cut(self.data, starts, self.offsets[1:][numbers] - starts)

    @classmethod
    def cut(cls, data: Bytes, starts: Offsets, lengths: Offsets) -> NameTable:
        """The pieces of `data` at those places, as a table of their own."""
        return cls(*gather(data, starts, lengths))

    def position(self, key: str) -> int:
        """In a sorted table, the number of names before `key`."""
        return bisect_left(self, key)

    def find(self, key: str) -> int | None:
        position = self.position(key)
        return position if position < len(self) and self[position] == key else None

    def under(self, key: str) -> range:
        """In a sorted table, the names under `key`, without `key` itself."""
        low, high = range_under(key)
        return range(self.position(low), self.position(high))


@kernel
def reverse_labels(data: Bytes, starts: Offsets, lengths: Offsets, text: Bytes, text_starts: Offsets) -> None:
    """`wholinks.names.reverse` of each of those pieces of `data`, written into `text` at `text_starts`."""
    for name in range(len(starts)):
        start, written = starts[name], text_starts[name]
        label_end = start + lengths[name]
        for at in range(label_end - 1, start - 2, -1):
            if at < start or data[np.uint64(at)] == _DOT:
                for byte in range(np.uint64(at + 1), np.uint64(label_end)):
                    text[np.uint64(written)] = data[byte]
                    written += 1
                if at >= start:
                    text[np.uint64(written)] = _DOT
                written, label_end = written + 1, at
