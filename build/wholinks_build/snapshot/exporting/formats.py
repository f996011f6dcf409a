"""What an export's file name asks for."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

from wholinks.errors import InputError, quoted

Format = Literal["tsv", "csv", "parquet", "gexf", "graphml"]
FORMATS: tuple[Format, ...] = get_args(Format)

_PLAIN_ENDINGS = ("", "txt", "tab")
# TSV under one of these would mislead whoever gets the file.
_OTHER_FORMATS = (
    *("json", "jsonl", "ndjson", "xml", "html", "htm", "svg", "png", "pdf", "xls", "xlsx", "ods"),
    *("pq", "arrow", "feather", "orc", "avro", "db", "sqlite", "duckdb", "gml", "gdf", "dot", "gv", "net", "mtx"),
    *("zip", "zst", "zstd", "bz2", "xz", "lz4", "7z", "tar", "tgz", "gzip", "gz"),
)


class Choice(NamedTuple):
    format: Format
    gzipped: bool
    notes: list[str]


def choose_format(path: Path | None, asked: Format | None) -> Choice:
    if asked not in (None, *FORMATS):
        raise InputError(f"The format is one of {', '.join(FORMATS)}.")
    name = path.name if path else ""
    gzipped = name.lower().endswith(".gz")
    _, dot, ending = name.lower().removesuffix(".gz").rpartition(".")
    ending = ending if dot else ""
    named = next((each for each in FORMATS if each == ending), None)
    if named and asked not in (None, named):
        raise InputError(f"{quoted(name)} ends in .{named}, but the format asked for is {asked}. Change one of them.")
    if ending in _OTHER_FORMATS:
        endings = ", ".join(f".{each}" for each in FORMATS)
        raise InputError(f"Cannot export to .{ending}. End the name in one of {endings}, and add .gz to compress it.")
    chosen = named or asked
    if chosen == "parquet" and gzipped:
        raise InputError(
            f"Parquet is compressed already, and few programs read it gzipped. Take .gz off {quoted(name)}."
        )
    if chosen or ending in _PLAIN_ENDINGS:
        return Choice(chosen or "tsv", gzipped, [])
    return Choice("tsv", gzipped, [f"The ending of {quoted(name)} names no format, so it is TSV. --format picks one."])
