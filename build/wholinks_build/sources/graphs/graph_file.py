"""The nodes and edges that a graph file declares."""

import re
from array import array
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from wholinks.errors import InputError, quoted
from wholinks_build.sources.tables.head import looks_like_host
from wholinks_build.sources.tables.hosts import host_in
from wholinks_build.sources.tables.table import HEAD_ROWS, Batch, Layout, Rows, Table

NAMING_ATTRIBUTES = ("label", "host", "hostname", "domain", "url", "homepage", "name")
"""Those of a node that may hold its host, in the order in which they are trusted."""

EDGE_ATTRIBUTES = {
    **dict.fromkeys(("weight", "count"), "weight"),
    **dict.fromkeys(("date", "crawldate", "timestamp", "year"), "date"),
    **dict.fromkeys(("start", "firstseen"), "first seen"),
    **dict.fromkeys(("end", "lastseen"), "last seen"),
}
"""Those of an edge that are evidence, by their plain names, and the column of the table that each goes to."""

_EVIDENCE = tuple(dict.fromkeys(EDGE_ATTRIBUTES.values()))
_BATCH_ROWS = 1 << 14
_PAGE_NAME = re.compile(r"[^/]*\.(?:s?html?|php|aspx?|pdf)", re.I)


class _Columns:
    """Rows of text, packed a batch at a time, since Python's strings take ten times the room."""

    def __init__(self, names: list[str], place: Callable[[int], str]) -> None:
        self.names = names
        self.head: list[list[str]] = []
        self._place = place
        self._batches: list[Rows] = []
        self._rows: list[list[str]] = []
        self._numbers = array("q")

    def add(self, row: list[str], number: int) -> None:
        if len(self.head) < HEAD_ROWS:
            self.head.append(row)
        self._rows.append(row)
        self._numbers.append(number)
        if len(self._rows) == _BATCH_ROWS:
            self._pack()

    def _pack(self) -> None:
        numbers = self._numbers
        self._batches.append(Rows.of(self._rows, range(len(self.names)), lambda row: self._place(numbers[row])))
        self._rows, self._numbers = [], array("q")

    def batches(self, columns: list[int], layout: Layout) -> Iterator[Batch]:
        """Of the table that has only those `columns`."""
        if self._rows:
            self._pack()
        for rows in self._batches:
            yield partial(Rows, [rows.columns[columns[at]] for at in layout.wanted], rows.place)


class GraphFile:
    def __init__(self, label: str, node_place: str = "line", edge_place: str = "line") -> None:
        """The places say what the number of a node or an edge counts."""
        self._label, self._edge_place = label, edge_place
        self._nodes = _Columns([*NAMING_ATTRIBUTES, "id"], lambda number: f"{label}, {node_place} {number}")
        self._edges = _Columns(["source", "target", *_EVIDENCE], lambda number: f"{label}, {edge_place} {number}")
        self._filled = {"source", "target"}

    def add_node(self, node_id: str, attributes: Mapping[str, str], number: int) -> None:
        self._nodes.add([*(attributes.get(name, "") for name in NAMING_ATTRIBUTES), node_id], number)

    def add_edge(
        self, source: str, target: str, attributes: Mapping[str, str], number: int, is_directed: bool = True
    ) -> None:
        """`attributes` are by their columns."""
        if not is_directed:
            raise InputError(
                f"{self._label}, {self._edge_place} {number}: the edge between {quoted(source)} and {quoted(target)} "
                "is undirected, so it does not say who links to whom. Export the graph as a directed one."
            )
        self._filled.update(attributes)
        self._edges.add([source, target, *(attributes.get(name, "") for name in _EVIDENCE)], number)

    def table(self) -> Table:
        edges = self._edges
        if not edges.head:
            raise InputError(f"{self._label}: it holds no links: the graph has no edges.")
        columns = [at for at, name in enumerate(edges.names) if name in self._filled]
        return Table(
            self._label,
            [[row[at] for at in columns] for row in (edges.names, *edges.head)],
            partial(edges.batches, columns),
            columns=("source", "target"),
            nodes=self._node_table() if self._nodes.head else None,
            named=True,
        )

    def _node_table(self) -> Table:
        """Each node's id, and the attribute that holds the most hosts. A table of ids alone stands for itself."""
        nodes = self._nodes
        id_column = len(nodes.names) - 1

        def merit(column: int) -> tuple[int, int, int, bool]:
            """Between equals, one that tells more nodes apart wins, as a host beats its domain. Then URLs do."""
            cells = [row[column] for row in nodes.head]
            hosts = [cell for cell in cells if looks_like_host(cell) and not _PAGE_NAME.fullmatch(cell)]
            return len(hosts), len(set(map(host_in, hosts))), sum("//" in cell for cell in hosts), any(cells)

        best = max(range(len(nodes.names)), key=merit)
        names, columns = (["name"], [best]) if best == id_column else (["id", "label"], [id_column, best])
        head = [[row[at] for at in columns] for row in nodes.head]
        return Table(self._label, [names, *head], partial(nodes.batches, columns), named=True)
