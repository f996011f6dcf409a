"""GML, through NetworkX, which loads the whole graph."""

import re
from collections.abc import Iterable

lazy import networkx

from wholinks.errors import InputError, quoted
from wholinks_build.sources.graphs.graph_file import EDGE_ATTRIBUTES, GraphFile
from wholinks_build.sources.limits import LARGEST_GML, MIB
from wholinks_build.sources.tables.head import plain
from wholinks_build.sources.tables.table import Table

START = re.compile(rb'(?:\s++|#[^\n]*+|(?!graph\b)\w++[ \t]++(?:"[^"]*+"|[0-9.]++))*+graph\s*\[')
"""Up to the graph's bracket, past comments and such pairs as `Creator "yEd"`."""


def gml_table(chunks: Iterable[bytes], label: str) -> Table:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > LARGEST_GML:
            raise InputError(f"{label}: it is over {LARGEST_GML // MIB} MiB, the limit for GML. Export it as GraphML.")
    # Real files repeat edges without saying so, and hold more than ASCII. NetworkX takes neither as it stands.
    text = START.sub(rb"\g<0> multigraph 1 ", content, count=1).decode(errors="replace")
    lines = text.encode("ascii", "xmlcharrefreplace").decode().splitlines()
    try:
        parsed = networkx.parse_gml(lines, label=None)  # type: ignore[call-overload]
    except (networkx.NetworkXError, RecursionError, TypeError, AttributeError, ValueError, IndexError) as error:
        raise InputError(f"{label}: it is not valid GML, or is cut short: {quoted(error, 160)}.") from None
    graph = GraphFile(label, "node", "an edge of node")
    numbers = {node: number for number, node in enumerate(parsed, 1)}
    for node, attributes in parsed.nodes(data=True):
        graph.add_node(str(node), {str(key).lower(): str(value) for key, value in attributes.items()}, numbers[node])
    for source, target, attributes in parsed.edges(data=True):
        evidence = {
            column: str(value) for key, value in attributes.items() if (column := EDGE_ATTRIBUTES.get(plain(key)))
        }
        graph.add_edge(str(source), str(target), evidence, numbers[source], parsed.is_directed())
    return graph.table()
