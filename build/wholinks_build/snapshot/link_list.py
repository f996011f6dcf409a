"""`export`: one graph of a site as lines of source, tab, target."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from wholinks.errors import DataError, InputError, quoted
from wholinks.graph.graph import Graph
from wholinks.provenance import Level
from wholinks.reader import SiteReader
from wholinks_build.snapshot.contents import refuse_own_file
from wholinks_build.snapshot.destination import output_file
from wholinks_build.sources.built.links import every_link
from wholinks_build.work.arrays import Bytes, Offsets, spans
from wholinks_build.work.progress import progress

_HOSTS_A_QUERY = 1 << 16
_LINES_A_WRITE = 1 << 16
# A spreadsheet would run the first kind as a formula, and `build` could take the second for a heading or an id.
_NEEDS_SLASHES = r"^(-|[^.]*$)"


@dataclass(frozen=True)
class Exported:
    links: int
    level: Level
    notes: list[str]


def export(
    site: str | os.PathLike[str],
    output: str | os.PathLike[str] | IO[bytes],
    *,
    level: Level | None = None,
    release: str | None = None,
) -> Exported:
    """`output` is a binary file or a name, which is gzipped if it ends in `.gz`."""
    with SiteReader.open(site, release) as graph:
        graphs = graph.open_release().graphs
        reader = graphs.get(level or next(iter(graphs)))
        if reader is None:
            raise InputError(f"This site has no {quoted(level)} level. It has: {', '.join(graphs)}.")
        if isinstance(output, str | os.PathLike):
            path = Path(output)
            refuse_own_file(graph, site, path)
            with output_file(path) as file:
                write_links(graph, reader, file, gzipped=path.suffix.lower() == ".gz", scratch=path.parent)
        else:
            write_links(graph, reader, output)
    notes = []
    if cut := reader.cut:
        notes.append(
            f"The site is a cut (--{cut['kind']}) of a graph of {cut['hosts']:,} {reader.level}s and "
            f"{cut['links']:,} links. The list has only the links that the site kept."
        )
    return Exported(reader.entry["links"], reader.level, notes)


def write_links(
    graph: SiteReader, reader: Graph, file: IO[bytes], gzipped: bool = False, scratch: Path | None = None
) -> None:
    """Sources come in the order of their reversed names, and each one's targets best first."""
    with ExitStack() as stack:
        cells = stack.enter_context(_cells(graph, reader, scratch))
        bar = stack.enter_context(progress("Writing the links", reader.entry["links"]))
        if gzipped:
            packer: Any = igzip.IGzipFile("", "wb", 2, file, mtime=0)  # type: ignore[no-untyped-call]
            file = stack.enter_context(packer)
        written = 0
        for sources, targets in every_link(graph, reader):
            for start, stop in spans(len(sources), _LINES_A_WRITE):
                file.write(_lines(cells, sources[start:stop], targets[start:stop]).data)
            written += len(sources)
            bar.update(len(sources))
        if written != reader.entry["links"]:
            raise DataError(f"{graph.location} is damaged: its links are not as many as its manifest says.")


@contextmanager
def _cells(graph: SiteReader, reader: Graph, scratch: Path | None) -> Iterator[pa.LargeStringArray]:
    """Each name with a tab after it, in rank order. They are mapped from nameless files, and so take no memory."""
    with tempfile.TemporaryFile(dir=scratch) as text, tempfile.TemporaryFile(dir=scratch) as offsets:
        offsets.write(bytes(8))
        queries = (reader.rows_at(range(*span)) for span in spans(reader.hosts, _HOSTS_A_QUERY))
        with progress("Reading the names", reader.hosts) as bar:
            for rows in graph.each(queries):
                names = pa.array(rows.hosts, pa.string())
                slashes = pc.if_else(pc.match_substring_regex(names, _NEEDS_SLASHES), "//", "")
                ends, content = _buffers(pc.binary_join_element_wise(slashes, names, "\t", "").cast(pa.large_string()))
                offsets.write((ends + text.tell()).data)
                text.write(content.data)
                bar.update(len(rows))
        text.flush()
        offsets.flush()
        buffers = [pa.py_buffer(np.memmap(file, np.uint8, "r")) for file in (offsets, text)]
        yield pa.LargeStringArray.from_buffers(reader.hosts, *buffers)


def _lines(cells: pa.LargeStringArray, sources: Offsets, targets: Offsets) -> Bytes:
    ends, content = _buffers(cells.take(np.column_stack([sources, targets]).ravel()))
    lines = content.copy()
    lines[ends[1::2] - 1] = ord("\n")
    return lines


def _buffers(strings: pa.LargeStringArray) -> tuple[Offsets, Bytes]:
    """Where each string ends, and their bytes."""
    _, offsets, content = strings.buffers()
    ends = np.frombuffer(offsets, np.int64, len(strings) + 1)[1:]
    return ends, np.frombuffer(content, np.uint8, ends[-1])
