"""A lookup written from `docs/format.md` alone. It uses wholinks only to build the sites that it reads."""

import json
import re
import subprocess
import zlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pytest

from support.graphs import neighbours, random_links, site_of

STORED = Path(__file__).parents[1] / "fixtures" / "format-1" / "site"
SPECIFICATION = (Path(__file__).parents[2] / "docs" / "format.md").read_text(encoding="utf-8")


@cache
def decompressed(frame):
    return subprocess.run(["zstd", "-d"], input=frame, capture_output=True, check=True).stdout


def content(site, build, stream, address, size):
    for number, shard_size in enumerate(build["streams"][stream]["sizes"]):
        if address < shard_size:
            shard = (site / f"data/{build['id']}/{number // 200}/{stream}-{number}{build['extension']}").read_bytes()
            assert zlib.crc32(shard) == build["streams"][stream]["crc32"][number]
            return decompressed(shard[address : address + size])
        address -= shard_size
    raise AssertionError("past the end of the stream")


def read_fields(site, build, stream, address, size, kind, number, piece=0):
    data = list(content(site, build, stream, address, size))
    assert int.from_bytes(data[:8], "little") == int(build["id"], 16) ^ (kind << 56 | piece << 32 | number)
    del data[:8]
    found = []
    while data:
        length = next(at for at, byte in enumerate(data) if byte < 128) + 1
        count, width = divmod(sum((byte % 128) * 128**at for at, byte in enumerate(data[:length])), 16)
        found.append(
            [sum(data[length + plane * count + at] * 256**plane for plane in range(width)) for at in range(count)]
        )
        del data[: length + count * width]
    return found


def lines(text):
    return bytes(text).decode().split("\n")[:-1]


def front_coded(shared, rests):
    found = [""]
    for length, rest in zip(shared, lines(rests), strict=True):
        found.append(found[-1][:length] + rest)
    return found[1:]


def last_not_above(bounds, key):
    return max(at for at, bound in enumerate(bounds) if bound <= key)


def graph_of(site, release):
    manifest = json.loads((site / "wholinks.json").read_text())
    assert manifest.pop("checksum") == zlib.crc32(json.dumps(manifest, sort_keys=True, separators=(",", ":")).encode())
    return next(each for each in manifest["releases"] if each["name"] == release)["graphs"][0]


@dataclass
class Found:
    leaf: int
    rank: int
    missing: int
    cards: list
    """Of the neighbours, best first: the name, rank, in-degree and out-degree."""


def look_up(site, release, host, direction):
    graph, key = graph_of(site, release), ".".join(reversed(host.split(".")))
    fields, side = partial(read_fields, site, graph["data"]), ["in", "out"].index(direction)
    root_size = graph["data"]["streams"]["root"]["sizes"][0]
    shared, rests, hosts, leaf_bytes, names_bytes, *list_bytes, strides, _, common = fields("root", 0, root_size, 0, 0)
    leaf = last_not_above(front_coded(shared, rests), key)
    shared, rests, block_hosts, names, *lists = fields("leaves", sum(leaf_bytes[:leaf]), leaf_bytes[leaf], 1, leaf)
    heads, tails = lists[2 * side : 2 * side + 2]
    block = last_not_above(front_coded(shared, rests), key)
    first_id = sum(hosts[:leaf]) + sum(block_hosts[:block])
    names_at = sum(names_bytes[:leaf]) + sum(names[:block])
    heads_at = sum(list_bytes[side][:leaf]) + sum(heads[:block]) + sum(tails[:block])
    shared, *degrees, skipped, _, places, rests = fields("names", names_at, names[block], 2, first_id)
    counts, missing = degrees[side], degrees[2 + side]
    row = front_coded(shared, rests).index(key)
    found = Found(leaf, places[row] + 1 + skipped[row], missing[row], [])
    if not counts[row]:
        return found

    common = common if direction == "in" else []
    _, tail_bytes, tokens, low_bits = fields(direction, heads_at, heads[block], 3 + side, first_id)
    bits, gaps = [byte >> at & 1 for byte in low_bits for at in range(8)], []
    for token in tokens:
        taken = 0 if token < 4 else token // 2 - 1
        gaps.append(token if token < 4 else (2 + token % 2) * 2**taken + sum(bits.pop(0) << at for at in range(taken)))
    gaps = gaps[sum(min(count, 256) for count in counts[:row]) :][: min(counts[row], 256)]
    codes = [sum(gaps[: at + 1]) + at for at in range(len(gaps))]
    positions = sorted(common[code] if code < len(common) else code - len(common) for code in codes)

    pieces = [len(range(256, count, max(2048, -(-(count - 256) // 4096)))) for count in counts]
    for piece in range(pieces[row]):
        entry = sum(pieces[:row]) + piece
        at = heads_at + heads[block] + sum(tail_bytes[:entry])
        for gap in fields(direction, at, tail_bytes[entry], 5 + side, first_id + row, piece)[0]:
            positions.append(positions[-1] + gap + 1)

    cards = {}
    for chunk in {position // graph["card_hosts"] for position in positions}:
        group, slot = divmod(chunk, graph["card_group"])
        at = graph["card_group"] * sum(strides[:group]) + slot * strides[group]
        cards[chunk] = fields("cards", at, strides[group], 7, chunk)
    for position in positions:
        chunk, at = divmod(position, graph["card_hosts"])
        in_degrees, out_degrees, skipped, names = cards[chunk]
        found.cards.append((lines(names)[at], position + 1 + skipped[at], in_degrees[at], out_degrees[at]))
    return found


@pytest.mark.parametrize(
    ("release", "host", "expected"),
    [
        ("seven-hosts", "c.example", ["a.example", "b.example", "d.example", "e.example"]),
        ("hub", "hub.example", sorted(f"h{number}.example" for number in range(2400))),
        ("hub", "h7.example", ["h6.example", "hub.example"]),
    ],
)
def test_a_lookup_from_the_specification(release, host, expected):
    assert sorted(name for name, *_ in look_up(STORED, release, host, "in").cards) == expected


@pytest.mark.parametrize("cut", [False, True])
def test_it_reads_what_the_writer_makes_today(tmp_path, monkeypatch, cut):
    monkeypatch.setattr("wholinks_build.shards.cards._MOST_GROUPS", 4)
    monkeypatch.setattr("wholinks_build.shards.directory.LEAF_BLOCKS", 2)
    crowd = [f"h{number}.example" for number in range(5000)]
    links = random_links(3) | {(host, "hub.example") for host in crowd} | {("hub.example", host) for host in crowd[::2]}
    links |= {(host, "next.hub.example") for host in crowd[:300]} | {(crowd[0], "outside.example")}
    inbound, outbound = neighbours(links)
    by_rank = sorted({*inbound, *outbound}, key=lambda host: (-len(inbound[host]), ".".join(host.split(".")[::-1])))
    ranks = {host: rank for rank, host in enumerate(by_rank, 1)}
    kept, options = set(by_rank), {}
    if cut:
        (tmp_path / "around.txt").write_text("hub.example\n")
        kept, options = {"hub.example", "next.hub.example", *crowd}, {"around": tmp_path / "around.txt"}
    site = site_of(links, tmp_path, release="today", level="host", rank_by="indegree", **options)
    graph = graph_of(site, "today")
    assert (graph["hosts"], graph["card_group"] > 1, "cut" in graph) == (len(kept), True, cut)

    leaves = set()
    for host in "hub.example", "next.hub.example", crowd[0], *sorted(kept)[:: len(kept) // 12], max(kept):
        for direction, lists in ("in", inbound), ("out", outbound):
            found, shown = look_up(site, "today", host, direction), sorted(lists[host] & kept, key=ranks.get)
            assert found.cards == [(name, ranks[name], len(inbound[name]), len(outbound[name])) for name in shown]
            assert (found.rank, found.missing) == (ranks[host], len(lists[host] - kept))
            leaves.add(found.leaf)
    assert len(leaves) > 2


def test_the_worked_example_shows_the_stored_bytes():
    build = graph_of(STORED, "seven-hosts")["data"]
    streams = build["streams"].items()
    stored = b"".join(content(STORED, build, stream, 0, shards["sizes"][0]) for stream, shards in streams)
    example = SPECIFICATION.partition("### A worked example")[2].partition("\n## ")[0]
    chunks = [
        bytes.fromhex("".join(re.findall(r"^(?:[0-9a-f]{2} )+", block, re.M))) for block in example.split("```")[1::2]
    ]
    assert len(chunks) >= 4
    assert all(len(chunk) > 12 and chunk in stored for chunk in chunks)
