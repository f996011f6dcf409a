"""Checks that a graph's ranks make sense, and that its two copies of them agree."""

from collections.abc import Iterable, Sequence

import numpy as np

from wholinks.format.chunks import Cards, Names, require
from wholinks.format.fields import Field
from wholinks.provenance import Cut
from wholinks_build.sources.built.links import numbers_of
from wholinks_build.work.arrays import Keys

_MIX = np.uint64(0x9E3779B97F4A7C15)


class RankCheck:
    """Give it all the cards in rank order, then all the names."""

    def __init__(self, hosts: int, cut: Cut | None) -> None:
        self._hosts = hosts
        self._most_skipped = cut["hosts"] - hosts if cut else 0
        self._position = self._skipped = 0
        self._seen = np.zeros(-(-hosts // 8), np.uint8)
        # Sums of hashes need no memory, and do not depend on the order.
        self._by_rank = self._by_name = 0

    def add_cards(self, chunks: Sequence[Cards]) -> None:
        skipped = _joined(chunk.skipped_ranks for chunk in chunks)
        require(int(skipped.max()) <= self._most_skipped, "A rank is past the number of hosts.")
        require(skipped[0] >= self._skipped and (skipped[1:] >= skipped[:-1]).all(), "The ranks are out of order.")
        positions = np.arange(self._position, self._position + len(skipped), dtype=np.uint64)
        self._position, self._skipped = self._position + len(skipped), int(skipped[-1])
        degrees = _joined(chunk.in_degrees for chunk in chunks), _joined(chunk.out_degrees for chunk in chunks)
        self._by_rank += _sum_of_hashes(positions, skipped, *degrees)

    def add_names(self, chunks: Sequence[Names]) -> None:
        positions = _joined(chunk.positions for chunk in chunks)
        require(int(positions.max()) < self._hosts, "A rank is past the number of hosts.")
        np.bitwise_or.at(self._seen, positions // 8, (1 << positions % 8).astype(np.uint8))
        degrees = [
            _joined(chunk.counts[side] for chunk in chunks) + _joined(chunk.missing[side] for chunk in chunks)
            for side in chunks[0].counts
        ]
        self._by_name += _sum_of_hashes(positions, _joined(chunk.skipped_ranks for chunk in chunks), *degrees)

    def finish(self) -> None:
        require(int(np.bitwise_count(self._seen).sum()) == self._hosts, "Two hosts have the same rank.")
        require(
            (self._by_rank - self._by_name) % (1 << 64) == 0,
            "A host's rank or degrees differ between the name order and the rank order.",
        )


def _joined(fields: Iterable[Field]) -> Keys:
    return np.concatenate([numbers_of(field) for field in fields]).view(np.uint64)


def _sum_of_hashes(*columns: Keys) -> int:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = (hashes + column + np.uint64(1)) * _MIX
        hashes ^= hashes >> np.uint64(32)
    return int(hashes.sum())
