"""GEXF and GraphML, with the attributes that a map's files have. Host names hold nothing that XML must escape."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wholinks.names import unicode_form
from wholinks.wording import printable
from wholinks_build.snapshot.exporting.columns import FIGURES, host_table, joined, link_table
from wholinks_build.snapshot.exporting.source import Source
from wholinks_build.sources.built.fields import Lines

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


class Dialect(NamedTuple):
    """In a node and an edge, each name in braces stands for that column."""

    opening: str
    node: str
    between: str
    edge: str
    closing: str


GEXF = Dialect(
    '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    "<meta><creator>wholinks</creator><description>{description}</description></meta>\n"
    '<graph defaultedgetype="directed">\n<attributes class="node">\n'
    + "".join(f'<attribute id="{name}" title="{name}" type="long"/>\n' for name in FIGURES)
    + "</attributes>\n<nodes>\n",
    '<node id="{host}" label="{label}"><attvalues>'
    + "".join(f'<attvalue for="{name}" value="{{{name}}}"/>' for name in FIGURES)
    + "</attvalues></node>\n",
    "</nodes>\n<edges>\n",
    '<edge id="{number}" source="{source}" target="{target}"/>\n',
    "</edges>\n</graph>\n</gexf>\n",
)
GRAPHML = Dialect(
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    '<key id="description" for="graph" attr.name="description" attr.type="string"/>\n'
    '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
    + "".join(f'<key id="{name}" for="node" attr.name="{name}" attr.type="long"/>\n' for name in FIGURES)
    + '<graph edgedefault="directed">\n<data key="description">{description}</data>\n',
    '<node id="{host}"><data key="label">{label}</data>'
    + "".join(f'<data key="{name}">{{{name}}}</data>' for name in FIGURES)
    + "</node>\n",
    "",
    '<edge source="{source}" target="{target}"/>\n',
    "</graph>\n</graphml>\n",
)


def write_graph_file(dialect: Dialect, source: Source, file: IO[bytes]) -> None:
    graph = source.graph
    description = " ".join([f"The {graph.level}s of the release {graph.release['name']}.", *source.notes])
    file.write((_DECLARATION + dialect.opening.format(description=escape(printable(description)))).encode())
    names = source.store(_write_nodes(dialect, source, file))
    file.write(dialect.between.encode())
    written = 0
    for table in () if source.only_hosts else source.links(partial(link_table, names)):
        numbers = pa.array(np.arange(written, written + len(table)))
        file.write(_filled(dialect.edge, table.append_column("number", numbers)))
        written += len(table)
    file.write(dialect.closing.encode())


def _write_nodes(dialect: Dialect, source: Source, file: IO[bytes]) -> Iterator[Lines]:
    """Yields the names that it has written."""
    for cards in source.hosts():
        table = host_table(cards)
        file.write(_filled(dialect.node, table.append_column("label", _labels(table["host"].combine_chunks()))))
        yield cards.names


def _labels(hosts: pa.StringArray) -> pa.StringArray:
    is_encoded = pc.match_substring(hosts, "xn--")
    labels = [escape(unicode_form(host), {'"': "&quot;"}) for host in hosts.filter(is_encoded).to_pylist()]
    return pc.replace_with_mask(hosts, is_encoded, pa.array(labels, pa.string()))


def _filled(template: str, table: pa.Table) -> memoryview:
    parts = re.split("[{}]", template)
    return joined(*(table[part] if number % 2 else part for number, part in enumerate(parts)))
