"""What a build did, in figures and as the text that ends it."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from wholinks.format.manifest import GraphEntry, data_files
from wholinks.info import size_text
from wholinks_build.index.files import Facts, IndexFiles
from wholinks_build.index.raw import LeftOut, RawGraph
from wholinks_build.site.history import History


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
    def of_index(
        cls, output: Path, index: IndexFiles, raw: RawGraph | None, links_read: int, notes: list[str]
    ) -> "Summary":
        facts = index.facts
        summary = cls(output, facts["hosts"], facts["links"], sum(facts["files"].values()))
        summary.lines = [
            *_rows(raw, links_read),
            *notes,
            f"Built the index {output}, {size_text(summary.bytes)}:",
            f"  {_graph(facts)}",
            f"Next: wholinks build {shlex.quote(str(output))} -o SITE",
        ]
        return summary

    @classmethod
    def of_site(
        cls, output: Path, history: History, raw: RawGraph | None, links_read: int, notes: list[str]
    ) -> "Summary":
        built = next(
            (release for release in history.releases if release["name"] not in history.kept), history.releases[0]
        )
        first = built["graphs"][0]
        summary = cls(
            output, first["hosts"], first["links"], sum(file.size for file in data_files(history.releases).values())
        )
        changes = {
            "added": history.added,
            "replaced": history.replaced,
            "kept": history.kept,
            "removed": history.removed,
        }
        summary.lines = [
            *_rows(raw, links_read),
            *notes,
            f"Built the site {output}, with {size_text(summary.bytes)} of data:",
            *(f"  {_graph(graph)}" for graph in built["graphs"]),
            *(
                f"  Release{'s' * (len(names) > 1)} {change}: {', '.join(names)}"
                for change, names in changes.items()
                if names
            ),
            f"Next: wholinks serve {shlex.quote(str(output))}",
        ]
        return summary


def _graph(graph: Facts | GraphEntry) -> str:
    cut = f", cut from {graph['cut']['hosts']:,} and {graph['cut']['links']:,}" if "cut" in graph else ""
    return f"{graph['hosts']:,} {graph['level']}s and {graph['links']:,} links{cut}, ranked by {graph['ranking']}"


def _rows(raw: RawGraph | None, used: int) -> list[str]:
    """Every row that was read is either used or in one of the kinds left out."""
    if raw is None:
        return []
    repeated = LeftOut(raw.rows - used - sum(kind.count for kind in raw.left_out.values()), raw.repeat_example)
    kinds = {"used": LeftOut(used), "repeated": repeated, **raw.left_out}
    width = len(f"{raw.rows:,}")
    lines = [
        f"  {kind.count:>{width},} {name}{f', such as {kind.example}' if kind.example else ''}"
        for name, kind in kinds.items()
        if kind.count
    ]
    return ([f"Read {raw.rows:,} rows:", *lines] if raw.rows else []) + raw.notes
