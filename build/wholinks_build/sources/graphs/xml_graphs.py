"""GEXF and GraphML, as a stream of expat's events. Expat fetches nothing, and no entity may be declared.

Elements are known by their local names, since each version of Gephi and its kin writes another namespace.
"""

from typing import IO, NamedTuple, NoReturn
from xml.parsers import expat

from wholinks.errors import InputError, quoted
from wholinks_build.sources.graphs.graph_file import EDGE_ATTRIBUTES, NAMING_ATTRIBUTES, GraphFile
from wholinks_build.sources.limits import LARGEST_XML, LONGEST_LINE, MIB
from wholinks_build.sources.tables.head import plain
from wholinks_build.sources.tables.table import Table

_DEEPEST = 1000


def xml_table(stream: IO[bytes], label: str) -> Table:
    reader = _Reader(label)
    parser, size = reader.parser, 0
    try:
        while chunk := stream.read(MIB):
            size += len(chunk)
            if size > LARGEST_XML:
                raise InputError(f"{label}: it is over {LARGEST_XML // MIB} MiB, the limit for XML. Export it as CSV.")
            parser.Parse(chunk)
            if size - reader.last_tag_at > 2 * LONGEST_LINE:
                reader.refuse(f"a tag or a text is longer than the limit of {LONGEST_LINE // MIB} MiB")
        parser.Parse(b"", True)
    except InputError:
        raise
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise InputError(f"{label}, line {error.lineno}: it is not valid XML, or is cut short: {cause}.") from None
    except (ValueError, LookupError) as error:
        raise InputError(f"{label}: its encoding cannot be read: {quoted(error)}. Save it as UTF-8.") from None
    return reader.graph.table()


class _Node:
    def __init__(self, tag: dict[str, str], line: int) -> None:
        self.id, self.line = tag.get("id", ""), line
        self.attributes = {"label": tag.get("label", "")}


class _Edge(NamedTuple):
    source: str
    target: str
    kind: str
    line: int
    attributes: dict[str, str]


class _Reader:
    def __init__(self, label: str) -> None:
        self.graph = GraphFile(label)
        self.parser = parser = expat.ParserCreate()
        self.last_tag_at = 0
        self._label = label
        self._open: list[str] = []
        self._nodes: list[_Node] = []
        """Those that are open. A node may hold a graph of others."""
        self._edges: list[_Edge] = []
        """Those that are open."""
        self._edge_columns: dict[str, str] = {}
        """By an attribute's id, if it is evidence."""
        self._edge_types: list[str] = []
        """The default of each open graph."""
        self._attribute_names: dict[str, str] = {}
        self._attribute_class = "node"
        self._collecting: tuple[dict[str, str], str] | None = None
        """The attributes of the open node or edge, and the one that the text belongs to."""
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._entity
        parser.StartDoctypeDeclHandler = self._doctype

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{self._label}, line {self.parser.CurrentLineNumber}: {cause}.")

    def _entity(self, name: str, *_: object) -> None:
        self.refuse(f"it has the entity {quoted(name)}, and entities are never expanded")

    def _doctype(self, name: str, system_id: str | None, *_: object) -> None:
        if system_id:
            # Expat would then drop an unknown entity from an attribute without a word.
            self.refuse(f"its DOCTYPE refers to {quoted(system_id)}, and nothing is fetched. Take the DOCTYPE out")

    def _start(self, qualified: str, tag: dict[str, str]) -> None:
        name = qualified.rpartition(":")[2]
        if not self._open and name not in ("gexf", "graphml"):
            self.refuse(f"it is XML that begins with {quoted(name)}, and no link list, GEXF or GraphML")
        if len(self._open) == _DEEPEST:
            self.refuse(f"its elements are nested deeper than the limit of {_DEEPEST:,}")
        self._open.append(name)
        self.last_tag_at = self.parser.CurrentByteIndex
        match name:
            case "edge":
                self._edge(tag)
            case "node":
                self._nodes.append(_Node(tag, self.parser.CurrentLineNumber))
            case "data" if self._open[-2] == "node":
                key = tag.get("key", "")
                self._collect(self._attribute_names.get(key, key))
            case "data" if self._open[-2] == "edge" and (column := self._edge_columns.get(tag.get("key", ""))):
                self._edges[-1].attributes[column] = ""
                self._collecting = self._edges[-1].attributes, column
            case "attvalue" if self._open[-3:-1] == ["edge", "attvalues"]:
                # A value that holds for a time only is not the edge's.
                column = self._edge_columns.get(tag.get("for") or tag.get("id", ""))
                if column and tag.keys().isdisjoint(("start", "end", "timestamp")):
                    self._edges[-1].attributes[column] = tag.get("value", "")
            case "NodeLabel" if self._nodes and not self._nodes[-1].attributes["label"]:  # yEd's.
                self._collect("label")
            case "attvalue" if self._open[-3:-1] == ["node", "attvalues"]:
                key = tag.get("for") or tag.get("id", "")
                self._nodes[-1].attributes.setdefault(self._attribute_names.get(key, key), tag.get("value", ""))
            case "graph":
                # GEXF's edges are undirected unless it says otherwise. GraphML must say.
                self._edge_types.append(tag.get("defaultedgetype") or tag.get("edgedefault") or "undirected")
            case "attributes":
                self._attribute_class = tag.get("class", "node")
            case "attribute" | "key":
                self._declare(tag)
            case "hyperedge":
                self.refuse("it has a hyperedge, which does not say who links to whom")

    def _declare(self, tag: dict[str, str]) -> None:
        owner, name = tag.get("for", self._attribute_class), (tag.get("title") or tag.get("attr.name", "")).lower()
        if owner in ("node", "all"):
            self._attribute_names[tag.get("id", "")] = name
        if owner in ("edge", "all") and plain(name) in EDGE_ATTRIBUTES:
            self._edge_columns[tag.get("id", "")] = EDGE_ATTRIBUTES[plain(name)]

    def _edge(self, tag: dict[str, str]) -> None:
        if not self._edge_types or "source" not in tag or "target" not in tag:
            self.refuse("an edge lacks its source, its target or its graph")
        kind = tag.get("type", "").lower()
        if "directed" in tag:
            kind = "directed" if tag["directed"].lower() in ("true", "1") else "undirected"
        if kind not in ("directed", "undirected", "mutual"):
            kind = self._edge_types[-1].lower()
        attributes = {EDGE_ATTRIBUTES[name]: value for name, value in tag.items() if name in EDGE_ATTRIBUTES}
        self._edges.append(_Edge(tag["source"], tag["target"], kind, self.parser.CurrentLineNumber, attributes))

    def _collect(self, attribute: str) -> None:
        if attribute in NAMING_ATTRIBUTES:
            self._collecting = self._nodes[-1].attributes, attribute
            self._nodes[-1].attributes[attribute] = ""

    def _text(self, text: str) -> None:
        if self._collecting:
            attributes, name = self._collecting
            attributes[name] += text

    def _end(self, _: str) -> None:
        self._collecting = None
        name = self._open.pop()
        if name == "node":
            node = self._nodes.pop()
            self.graph.add_node(node.id, {key: text.strip() for key, text in node.attributes.items()}, node.line)
        elif name == "edge":
            source, target, kind, line, attributes = self._edges.pop()
            self.graph.add_edge(source, target, attributes, line, is_directed=kind in ("directed", "mutual"))
            if kind == "mutual":
                self.graph.add_edge(target, source, attributes, line)
        elif name == "graph":
            self._edge_types.pop()
