"""A whole graph from end to end, as a series of queries that each read a few megabytes."""

from collections.abc import Iterator, Sequence

from wholinks.fetch.query import Query, together
from wholinks.format.layout import Direction
from wholinks.graph.blocks import Block
from wholinks.graph.graph import Graph


def every_block(graph: Graph, directions: Sequence[Direction]) -> Iterator[Query[list[Block]]]:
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
