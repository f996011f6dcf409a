"""A whole graph from end to end, as a series of queries that each read a few megabytes."""

from collections.abc import Iterator, Sequence

from wholinks.fetch.query import Query, ready, together
from wholinks.format.layout import Direction
from wholinks.stored.blocks import Block
from wholinks.stored.lists import RankList
from wholinks.stored.reader import GraphReader

_LINKS_A_QUERY = 1 << 19


def every_block(graph: GraphReader, directions: Sequence[Direction]) -> Iterator[Query[list[Block]]]:
    """The blocks in name order, loaded, a leaf at a time. Run each query before taking the next."""
    leaves = 1

    def of_leaf(number: int) -> Query[list[Block]]:
        nonlocal leaves
        leaves = len((yield from graph.root()).keys)
        return (yield from together(block.load(directions) for block in (yield from graph.blocks_of_leaf(number))))

    number = 0
    while number < leaves:
        yield of_leaf(number)
        number += 1


def lists_of(block: Block, direction: Direction) -> Iterator[Query[tuple[list[int], list[int]]]]:
    """A loaded block's links as two columns: the host's row in the block, and the neighbour's position."""
    rows: list[int] = []
    positions: list[int] = []
    for row, count in enumerate(block.names.counts[direction]):
        if count:
            neighbours = block.neighbours(row, direction)
            rows += [row] * len(neighbours.head)
            positions += neighbours.head
            if not neighbours.in_memory:
                yield ready((rows, positions))
                rows, positions = [], []
                yield from (
                    _stretch(neighbours, row, start) for start in range(len(neighbours.head), count, _LINKS_A_QUERY)
                )
    yield ready((rows, positions))


def _stretch(neighbours: RankList, row: int, start: int) -> Query[tuple[list[int], list[int]]]:
    positions = yield from neighbours.between(start, start + _LINKS_A_QUERY)
    return [row] * len(positions), positions
