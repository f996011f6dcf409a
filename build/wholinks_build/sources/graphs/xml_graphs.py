"""GEXF and GraphML, as a stream of expat's events. Expat fetches nothing, and no entity may be declared.

Elements are known by their local names, since each version of Gephi and its kin writes another namespace.
"""

from typing import IO, NoReturn
from xml.parsers import expat

from wholinks.errors import InputError, quoted
from wholinks_build.sources.graphs.graph_file import NAMING_ATTRIBUTES, GraphFile
from wholinks_build.sources.limits import LARGEST_XML, LONGEST_LINE, MIB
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


class _Reader:
    def __init__(self, label: str) -> None:
        self.graph = GraphFile(label)
        self.parser = parser = expat.ParserCreate()
        self.last_tag_at = 0
        self._label = label
        self._open: list[str] = []
        self._nodes: list[_Node] = []
        """Those that are open. A node may hold a graph of others."""
        self._edge_types: list[str] = []
        """The default of each open graph."""
        self._attribute_names: dict[str, str] = {}
        self._attribute_class = "node"
        self._collecting = ""
        """The attribute of the open node that the text belongs to."""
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
            case "attribute" | "key" if tag.get("for", self._attribute_class) in ("node", "all"):
                self._attribute_names[tag.get("id", "")] = (tag.get("title") or tag.get("attr.name", "")).lower()
            case "hyperedge":
                self.refuse("it has a hyperedge, which does not say who links to whom")

    def _edge(self, tag: dict[str, str]) -> None:
        if not self._edge_types or "source" not in tag or "target" not in tag:
            self.refuse("an edge lacks its source, its target or its graph")
        kind = tag.get("type", "").lower()
        if "directed" in tag:
            kind = "directed" if tag["directed"].lower() in ("true", "1") else "undirected"
        if kind not in ("directed", "undirected", "mutual"):
            kind = self._edge_types[-1].lower()
        line = self.parser.CurrentLineNumber
        self.graph.add_edge(tag["source"], tag["target"], line, is_directed=kind in ("directed", "mutual"))
        if kind == "mutual":
            self.graph.add_edge(tag["target"], tag["source"], line)

    def _collect(self, attribute: str) -> None:
        if attribute in NAMING_ATTRIBUTES:
            self._collecting = attribute
            self._nodes[-1].attributes[attribute] = ""

    def _text(self, text: str) -> None:
        if self._collecting:
            self._nodes[-1].attributes[self._collecting] += text

    def _end(self, _: str) -> None:
        self._collecting = ""
        name = self._open.pop()
        if name == "node":
            node = self._nodes.pop()
            self.graph.add_node(node.id, {key: text.strip() for key, text in node.attributes.items()}, node.line)
        elif name == "graph":
            self._edge_types.pop()
