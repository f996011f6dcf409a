"""Writes the data files of one graph, and of the suffix list that goes with a release."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import zstandard
from xxhash import xxh3_64

from wholinks.format.layout import BLOCK_STREAMS, FORMAT, Kind
from wholinks.format.manifest import Build, GraphEntry, stream_files
from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_table import NameTable
from wholinks_build.shards.adjacency import common_linkers
from wholinks_build.shards.blocks import write_blocks
from wholinks_build.shards.cards import CardLayout, write_cards
from wholinks_build.shards.directory import code_directory
from wholinks_build.shards.evidence import Evidence
from wholinks_build.shards.packing import SMALL_GRAPH, Packer, front_coded
from wholinks_build.shards.tables import TableWriter
from wholinks_build.shards.writer import Frames, ShardWriter
from wholinks_build.work.workers import Workers

# Raise this with any change to the bytes written for an index: hosts and browsers keep a build's files for good.
_WRITER = 1
# A directory up to this size is boot data, which saves each lookup a round.
BOOT_DIRECTORY = 170_000
_BOOT_OFFSETS = 32_000
# zstd levels. Names repay a harder search, where there are few enough to afford it.
_FAST_LEVEL, _THOROUGH_LEVEL, _BEST_LEVEL = 3, 9, 19
_TEXT_LEVEL = 6
# Roughly what the data files take: a list's entry against a plain id, and a name's two copies against its text.
_ENTRY_SHARE, _FEWEST_ENTRY_BITS, _NAME_SHARE, _BYTES_A_HOST = 0.72, 4.0, 0.6, 5


@dataclass(frozen=True)
class DataSettings:
    """All that shapes the data files besides the index."""

    shard_size: int
    extension: str


def estimated_size(index: IndexFiles) -> int:
    """The bytes of a graph's data files, roughly, before they are written."""
    hosts, links = index.facts["hosts"], index.facts["links"]
    bits_a_link = 2 * max(_FEWEST_ENTRY_BITS, _ENTRY_SHARE * np.log2(hosts + 1))
    return int(links * bits_a_link / 8 + _NAME_SHARE * len(index.names.data) + _BYTES_A_HOST * hosts)


def _new_build(extension: str, *shaped_by: object) -> Build:
    # Another zstd may compress to other bytes.
    zstd_version = ".".join(map(str, zstandard.ZSTD_VERSION))
    described = " ".join(map(str, (FORMAT, _WRITER, zstd_version, extension, *shaped_by)))
    return {"id": xxh3_64(described.encode()).hexdigest(), "extension": extension, "streams": {}}


def write_graph(
    index: IndexFiles, settings: DataSettings, evidence: Evidence | None, workers: Workers, site: Path
) -> GraphEntry:
    facts = index.facts
    # Both levels may be the same graph, and only the first holds the backlinks.
    digest = f"{facts['digest']} {facts['level']} {evidence.digest}" if evidence else facts["digest"]
    build = _new_build(settings.extension, digest, settings.shard_size)
    packer = Packer(int(build["id"], 16), _THOROUGH_LEVEL if facts["hosts"] <= SMALL_GRAPH else _FAST_LEVEL)
    common = common_linkers(index)
    writers = [ShardWriter(site, build, stream, settings.shard_size) for stream in BLOCK_STREAMS]
    blocks = write_blocks(index, packer, writers, common, workers, site)
    layout = CardLayout.of(facts["hosts"], len(index.names.data))
    strides = write_cards(index, layout, packer, ShardWriter(site, build, "cards", settings.shard_size), workers)
    root, leaves = code_directory(index, blocks, layout, strides, common, Packer(packer.build, _THOROUGH_LEVEL))
    ShardWriter(site, build, "leaves", max(settings.shard_size, BOOT_DIRECTORY)).append(Frames.of(leaves))
    ShardWriter(site, build, "root", settings.shard_size).append(Frames.of([root]))
    entry: GraphEntry = {
        "level": facts["level"],
        "hosts": facts["hosts"],
        "links": facts["links"],
        "ranking": facts["ranking"],
        "card_hosts": layout.hosts,
        "card_group": layout.group,
        "data": build,
    }
    if "cut" in facts:
        entry["cut"] = facts["cut"]
    if evidence:
        tables = TableWriter(site, build, settings.shard_size)
        entry["evidence"] = evidence.write(index, blocks.bounds, tables, Packer(packer.build, _TEXT_LEVEL), workers)
    return entry


def write_suffixes(rules: list[str], extension: str, site: Path) -> Build:
    build = _new_build(extension, *rules)
    columns = front_coded(NameTable.of(rules), np.array([0, len(rules)]))
    frames = Packer(int(build["id"], 16), _BEST_LEVEL).frames(Kind.SUFFIXES, np.zeros(1, np.int64), list(columns))
    ShardWriter(site, build, "suffixes", 0).append(Frames.of(frames))
    return build


def boot_files(graphs: list[GraphEntry], suffixes: Build) -> list[str]:
    files = stream_files(suffixes, "suffixes")
    for build in (graph["data"] for graph in graphs):
        leaves = stream_files(build, "leaves")
        files += [*stream_files(build, "root"), stream_files(build, "cards")[0]]
        if sum(file.size for file in leaves) <= BOOT_DIRECTORY:
            files += leaves
        if "tables" in build["streams"]:
            offsets = stream_files(build, "offsets")
            files += stream_files(build, "tables")
            files += offsets if sum(file.size for file in offsets) <= _BOOT_OFFSETS else []
    return [file.name for file in files]
