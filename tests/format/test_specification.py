"""A lookup written from `docs/format.md` alone. It imports nothing of wholinks."""

import json
import re
import subprocess
import zlib
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"
SPECIFICATION = (Path(__file__).parents[2] / "docs" / "format.md").read_text(encoding="utf-8")


def content(build, stream, address, size):
    for number, shard_size in enumerate(build["streams"][stream]["sizes"]):
        if address < shard_size:
            shard = (
                STORED / f"site/data/{build['id']}/{number // 200}/{stream}-{number}{build['extension']}"
            ).read_bytes()
            assert zlib.crc32(shard) == build["streams"][stream]["crc32"][number]
            return subprocess.run(
                ["zstd", "-d"], input=shard[address : address + size], capture_output=True, check=True
            ).stdout
        address -= shard_size
    raise AssertionError("past the end of the stream")


def fields(build, stream, address, size, kind, number, piece=0):
    data = list(content(build, stream, address, size))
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


def linkers(release, host):
    manifest = json.loads((STORED / "site/wholinks.json").read_text())
    assert manifest.pop("checksum") == zlib.crc32(json.dumps(manifest, sort_keys=True, separators=(",", ":")).encode())
    graph = next(each for each in manifest["releases"] if each["name"] == release)["graphs"][0]
    build, key = graph["data"], ".".join(reversed(host.split(".")))
    shared, rests, hosts, leaf_bytes, names_bytes, in_bytes, _, strides, _, common = fields(
        build, "root", 0, build["streams"]["root"]["sizes"][0], 0, 0
    )
    leaf = last_not_above(front_coded(shared, rests), key)
    shared, rests, block_hosts, names, heads, tails, _, _ = fields(
        build, "leaves", sum(leaf_bytes[:leaf]), leaf_bytes[leaf], 1, leaf
    )
    block = last_not_above(front_coded(shared, rests), key)
    first_id = sum(hosts[:leaf]) + sum(block_hosts[:block])
    names_at = sum(names_bytes[:leaf]) + sum(names[:block])
    heads_at = sum(in_bytes[:leaf]) + sum(heads[:block]) + sum(tails[:block])
    shared, counts, *_, rests = fields(build, "names", names_at, names[block], 2, first_id)
    row = front_coded(shared, rests).index(key)

    _, tail_bytes, tokens, low_bits = fields(build, "in", heads_at, heads[block], 3, first_id)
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
        for gap in fields(build, "in", at, tail_bytes[entry], 5, first_id + row, piece)[0]:
            positions.append(positions[-1] + gap + 1)

    cards = {}
    for chunk in {position // graph["card_hosts"] for position in positions}:
        group, slot = divmod(chunk, graph["card_group"])
        at = graph["card_group"] * sum(strides[:group]) + slot * strides[group]
        cards[chunk] = lines(fields(build, "cards", at, strides[group], 7, chunk)[3])
    return [cards[position // graph["card_hosts"]][position % graph["card_hosts"]] for position in positions]


@pytest.mark.parametrize(
    ("release", "host", "expected"),
    [
        ("seven-hosts", "c.example", ["a.example", "b.example", "d.example", "e.example"]),
        ("hub", "hub.example", sorted(f"h{number}.example" for number in range(2400))),
        ("hub", "h7.example", ["h6.example", "hub.example"]),
    ],
)
def test_a_lookup_from_the_specification(release, host, expected):
    assert sorted(linkers(release, host)) == expected


def test_the_worked_example_shows_the_stored_bytes():
    manifest = json.loads((STORED / "site/wholinks.json").read_text())
    build = next(each for each in manifest["releases"] if each["name"] == "seven-hosts")["graphs"][0]["data"]
    stored = b"".join(content(build, stream, 0, shards["sizes"][0]) for stream, shards in build["streams"].items())
    example = SPECIFICATION.partition("### A worked example")[2].partition("\n## ")[0]
    chunks = [
        bytes.fromhex("".join(re.findall(r"^(?:[0-9a-f]{2} )+", block, re.M))) for block in example.split("```")[1::2]
    ]
    assert len(chunks) >= 4
    assert all(len(chunk) > 12 and chunk in stored for chunk in chunks)
