"""What a build did, in figures and as the text that ends it."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from wholinks.format.manifest import Release, data_files
from wholinks.info import graph_text, size_text
from wholinks_build.csr.files import IndexFiles
from wholinks_build.indexing.raw import LeftOut, RawGraph
from wholinks_build.output.history import History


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
    def of_index(cls, output: Path, index: IndexFiles, notes: list[str]) -> "Summary":
        facts = index.facts
        size = sum(facts["files"].values())
        lines = [
            *notes,
            f"Built the index {output}, {size_text(size)}:",
            f"  {graph_text(facts)}{', with evidence' if index.has_evidence else ''}",
            f"Next: wholinks build {shlex.quote(str(output))} -o SITE",
        ]
        return cls(output, facts["hosts"], facts["links"], size, lines)

    @classmethod
    def of_site(cls, output: Path, history: History, built: Release, notes: list[str]) -> "Summary":
        first = built["graphs"][0]
        size = sum(file.size for file in data_files(history.releases).values())
        lines = [
            *notes,
            f"Built the site {output}, with {size_text(size)} of data:",
            *(f"  {line}" for line in [*map(graph_text, built["graphs"]), *history.lines()]),
            f"Next: wholinks serve {shlex.quote(str(output))}",
        ]
        return cls(output, first["hosts"], first["links"], size, lines)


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
    return ([f"Read {raw.rows:,} rows:", *lines] if raw.rows else []) + raw.notes
