"""The numbers and names that the reader and the writer agree on."""

from enum import IntEnum
from typing import Literal

FORMAT = 1
MANIFEST = "wholinks.json"
LEDGER = "wholinks-files.json"

# A list keeps this many neighbours in its block, and the rest in tail chunks.
HEAD = 256
SMALLEST_TAIL_CHUNK = 2048
MOST_TAIL_CHUNKS = 4096
LARGEST_DECODED_CHUNK = 8 << 20
MOST_FIELD_VALUES = 1 << 21
SHARDS_A_FOLDER = 200

Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, ...] = ("in", "out")

BLOCK_STREAMS = ("names", *DIRECTIONS)
STREAMS = ("root", "leaves", *BLOCK_STREAMS, "cards")


class Kind(IntEnum):
    ROOT = 0
    LEAF = 1
    NAMES = 2
    IN_HEADS = 3
    OUT_HEADS = 4
    IN_TAIL = 5
    OUT_TAIL = 6
    CARDS = 7
    SUFFIXES = 8
    TABLES = 9
    OFFSETS = 10
    TOTALS = 11
    IN_SUMMARIES = 12
    OUT_SUMMARIES = 13
    ANCHORS = 14
    TARGETS = 15
    BACKLINKS = 16


HEADS: dict[Direction, Kind] = {"in": Kind.IN_HEADS, "out": Kind.OUT_HEADS}
TAILS: dict[Direction, Kind] = {"in": Kind.IN_TAIL, "out": Kind.OUT_TAIL}
# The tables of evidence, each by its stream.
TABLES = {
    "totals": Kind.TOTALS,
    "inlinks": Kind.IN_SUMMARIES,
    "outlinks": Kind.OUT_SUMMARIES,
    "anchors": Kind.ANCHORS,
    "targets": Kind.TARGETS,
    "backlinks": Kind.BACKLINKS,
}
SUMMARIES: dict[Direction, str] = {"in": "inlinks", "out": "outlinks"}
PIECE_SHIFT = 32
_KIND_SHIFT = 56


def stamp(build: int, kind: Kind, number: int = 0, piece: int = 0) -> int:
    """What a chunk opens with: its build, its kind and its place among the chunks of that kind."""
    return build ^ ((kind << _KIND_SHIFT) | (piece << PIECE_SHIFT) | number)


def tail_chunk_size(count: int) -> int:
    """How many neighbours each tail chunk of a list holds. It grows so that no skip table outgrows its block."""
    return max(SMALLEST_TAIL_CHUNK, -((HEAD - count) // MOST_TAIL_CHUNKS))


def tail_chunks(count: int) -> int:
    return max(0, -((HEAD - count) // tail_chunk_size(count)))


def shard_name(build: str, stream: str, number: int, extension: str) -> str:
    return f"data/{build}/{number // SHARDS_A_FOLDER}/{stream}-{number}{extension}"
