"""From a site and a file's name to the finished export."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from isal import igzip

from wholinks.errors import DataError, InputError, quoted
from wholinks.format.fields import DamagedChunkError
from wholinks.provenance import Level
from wholinks.reader import SiteReader
from wholinks_build.snapshot.contents import refuse_own_file
from wholinks_build.snapshot.destination import output_file
from wholinks_build.snapshot.exporting.formats import Format, choose_format
from wholinks_build.work.threads import reuse_freed_memory
lazy from wholinks_build.snapshot.exporting.delimited import write_delimited
lazy from wholinks_build.snapshot.exporting.graph_files import GEXF, GRAPHML, write_graph_file
lazy from wholinks_build.snapshot.exporting.parquet import write_parquet
lazy from wholinks_build.snapshot.exporting.source import Source


@dataclass(frozen=True)
class Exported:
    links: int
    level: Level
    notes: list[str]
    hosts: int
    """A table of links counts no hosts, and a table of hosts no links."""
    format: Format


def export(
    site: str | os.PathLike[str],
    output: str | os.PathLike[str] | IO[bytes],
    *,
    level: Level | None = None,
    release: str | None = None,
    hosts: bool = False,
    format: Format | None = None,
) -> Exported:
    """`output` is a binary file, or a name whose ending gives the format. `hosts` writes hosts in place of links."""
    with ExitStack() as stack:
        reader = stack.enter_context(SiteReader.open(site, release))
        graphs = reader.open_release().graphs
        graph = graphs.get(level or next(iter(graphs)))
        if graph is None:
            raise InputError(f"This site has no {quoted(level)} level. It has: {', '.join(graphs)}.")
        if isinstance(output, str | os.PathLike):
            path = Path(output)
            refuse_own_file(reader, site, path)
            format, gzipped, notes = choose_format(path, format)
            output, folder = stack.enter_context(output_file(path)), path.parent
        else:
            format, gzipped, notes = choose_format(None, format)
            folder = None
        source = Source(reader, graph, hosts, folder)
        write(source, output, format, gzipped)
    has_hosts = hosts or format in ("gexf", "graphml")
    links = 0 if hosts else graph.entry["links"]
    return Exported(links, graph.level, notes + source.notes, graph.hosts if has_hosts else 0, format)


def write(source: Source, file: IO[bytes], format: Format, gzipped: bool) -> None:
    reuse_freed_memory()
    with ExitStack() as stack:
        if gzipped:
            packer: Any = igzip.IGzipFile("", "wb", 2, file, mtime=0)  # type: ignore[no-untyped-call]
            file = stack.enter_context(packer)
        try:
            match format:
                case "tsv" | "csv":
                    write_delimited("," if format == "csv" else "\t", source, file)
                case "gexf" | "graphml":
                    write_graph_file(GEXF if format == "gexf" else GRAPHML, source, file)
                case "parquet":
                    write_parquet(source, file)
        except DamagedChunkError as error:
            raise DataError(f"{source.site.location} is damaged: {str(error).removesuffix('.')}.") from None
