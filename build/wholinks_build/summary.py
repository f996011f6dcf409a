"""What a build did, in figures and as the text that ends it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wholinks.format.layout import DIRECTIONS, SUMMARIES
from wholinks.format.manifest import GraphEntry, Release, data_files
from wholinks.info import graph_text, size_text
from wholinks.provenance import Level
from wholinks.wording import counted
from wholinks_build.csr.files import IndexFiles
from wholinks_build.indexing.raw import LeftOut, RawGraph
from wholinks_build.output.history import History

# The streams that grow with the links.
_OF_LINKS = (*DIRECTIONS, *SUMMARIES.values(), "backlinks")
_INDEX_BYTES_A_LINK = 8


@dataclass
class Summary:
    output: Path
    hosts: int
    links: int
    bytes: int
    """Of the data files."""
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join(self.lines)

    @classmethod
    def of_index(cls, output: Path, index: IndexFiles, notes: list[str], among: Mapping[Level, int]) -> Summary:
        """`among` has the links among the neighbours that --around kept."""
        facts = index.facts
        size = sum(facts["files"].values())
        lines = [
            *notes,
            f"Built the index {output}, {size_text(size)}:",
            f"  {graph_text(facts)}{', with evidence' if index.has_evidence else ''}",
            *(_among_neighbours(level, links, links * _INDEX_BYTES_A_LINK) for level, links in among.items() if links),
            f"Next: wholinks build {shlex.quote(str(output))} -o SITE",
        ]
        return cls(output, facts["hosts"], facts["links"], size, lines)

    @classmethod
    def of_site(
        cls, output: Path, history: History, built: Release, notes: list[str], among: Mapping[Level, int]
    ) -> Summary:
        first = built["graphs"][0]
        size = sum(file.size for file in data_files(history.releases).values())
        lines = [
            *notes,
            f"Built the site {output}, with {size_text(size)} of data:",
            *(f"  {graph_text(graph)}" for graph in built["graphs"]),
            *(
                _among_neighbours(graph["level"], links, _bytes_of_links(graph) * links // graph["links"])
                for graph in built["graphs"]
                if (links := among.get(graph["level"]))
            ),
            *(f"  {line}" for line in history.lines()),
            f"Next: wholinks serve {shlex.quote(str(output))}",
        ]
        return cls(output, first["hosts"], first["links"], size, lines)


def _bytes_of_links(graph: GraphEntry) -> int:
    return sum(sum(shards["sizes"]) for name, shards in graph["data"]["streams"].items() if name in _OF_LINKS)


def _among_neighbours(level: Level, links: int, size: int) -> str:
    return f"  Kept for maps: {counted(links, 'link')} among the neighbouring {level}s, about {size_text(size)}"


def rows_read(raw: RawGraph, used: int) -> list[str]:
    """Every row that was read is either used or in one of the kinds left out."""
    repeated = LeftOut(raw.rows - used - sum(kind.count for kind in raw.left_out.values()), raw.repeat_example)
    kinds = {"used": LeftOut(used), "repeated": repeated, **raw.left_out}
    width = len(f"{raw.rows:,}")
    lines = [
        f"  {kind.count:>{width},} {name}{f', such as {kind.example}' if kind.example else ''}"
        for name, kind in kinds.items()
        if kind.count
    ]
    return ([f"Read {counted(raw.rows, 'row')}:", *lines] if raw.rows else []) + raw.notes
