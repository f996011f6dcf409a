"""A release's vertices and ranks. The ranks give names and no ids, so the two are joined by a 96-bit hash."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError, quoted
from wholinks.names import LONGEST_NAME, host_of, reverse
from wholinks_build.csr.name_table import NameTable
from wholinks_build.sources.commoncrawl.text import BLOCK, bad_line, first_bytes, line_blocks, parse_named
from wholinks_build.work.arrays import Bytes, Ids, Keys, Offsets, ceil_div, frozen, mapped, save, zeros_within
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

_NAMES_A_TABLE = 1 << 18
_DOT = ord(".")
_PLAIN = np.isin(np.arange(256), list(b"abcdefghijklmnopqrstuvwxyz0123456789-_"))
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
# The two halves of a hash each have a rotation and an odd multiplier of their own.
_ROTATION_ONE, _MULTIPLIER_ONE = 23, np.uint64(0x9E3779B97F4A7C15)
_ROTATION_TWO, _MULTIPLIER_TWO = 37, np.uint64(0xD6E8FEB86659FD93)
_UNRANKED = np.uint32(0xFFFFFFFF)
# Real ranks have a handful of flawed rows. Many more mean a damaged file.
_FEW_FLAWS, _HOSTS_FOR_A_FLAW = 10, 1000
_SHORTEST_LINE = len("0\t\n")
_SLOTS_A_HOST, _SLOT_BYTES, _SPARE_SLOTS = 1.5, 16, 1024


@dataclass
class Named:
    """What one file of vertices or ranks held."""

    path: Path
    hashes: Path
    """Two uint64 a line: 96 bits of the name's hash, then the line's number."""
    first: int = 0
    count: int = 0
    tables: list[Path] = field(default_factory=list)
    respelled: int = 0
    nameless: list[str] = field(default_factory=list)
    garbled: int = 0
    """Rows of ranks in which `?` stands for a letter that is not ASCII."""


class Joined(NamedTuple):
    places: Path
    """Each vertex's place in the ranks, as uint32."""
    passed_over: int
    """Rows of the ranks that name no vertex, or one that is ranked already."""
    unranked: int


class _Lines(NamedTuple):
    block: Bytes
    numbers: Offsets
    starts: Offsets
    """Of the names in `block`."""
    lengths: Offsets
    odd: NDArray[np.bool_]
    """Which names break the name rule."""


def read_vertices(path: Path, stem: Path) -> Named:
    found, held = Named(path, stem), list[NameTable]()
    for block, ids, starts, lengths, odd in _hashed_lines(found, column=1, header_lines=0):
        if not found.count:
            found.first = int(ids[0])
        if len(wrong := np.flatnonzero(ids != np.arange(len(ids)) + found.first + found.count)):
            expected = found.first + found.count + wrong[0]
            raise bad_line(path, block, int(wrong[0]), found.count, f"should have the id {expected}, as ids are dense")
        names = NameTable.cut(block, starts, lengths)
        held.append(_respelled(names, np.flatnonzero(odd), found) if odd.any() else names)
        if sum(map(len, held)) >= _NAMES_A_TABLE:
            found.tables.append(NameTable.joined(held).save(Path(f"{stem}-{len(found.tables)}")))
            held.clear()
    if held:
        found.tables.append(NameTable.joined(held).save(Path(f"{stem}-{len(found.tables)}")))
    return found


def _respelled(names: NameTable, odd: NDArray[np.intp], found: Named) -> NameTable:
    """Old releases hold a few names that are not plain ASCII. One that is no host's name at all becomes empty."""
    keys = []
    for number in odd:
        name = reverse(names[number])
        is_like_a_url = any(sign in name for sign in "/\\?#")
        host = None if is_like_a_url else host_of(name)
        keys.append(reverse(host or ""))
        if host is None:
            found.nameless.append(name)
        elif host != name:
            found.respelled += 1
    numbers = np.arange(len(names))
    numbers[odd] = np.arange(len(odd)) + len(names)
    return NameTable.joined([names, NameTable.of(keys)]).take(numbers)


def read_ranks(path: Path, stem: Path) -> Named:
    header = first_bytes(path).partition(b"\n")[0].decode(errors="replace").split()
    if header[:1] != ["#harmonicc_pos"] or "#host_rev" not in header:
        raise InputError(f"{path}, line 1: {quoted(' '.join(header))} is not the header of a file of ranks.")
    found = Named(path, stem)
    for block, _, starts, lengths, odd in _hashed_lines(found, header.index("#host_rev"), header_lines=1):
        names = zip(starts[odd], lengths[odd], strict=True)
        found.garbled += sum(ord("?") in block[start : start + length] for start, length in names)
    return found


def _hashed_lines(found: Named, column: int, header_lines: int) -> Iterator[_Lines]:
    """The lines of each block. Their hashes go to `found.hashes`."""
    numbers, starts, lengths = (np.empty(BLOCK // _SHORTEST_LINE + 1, np.int64) for _ in range(3))
    with found.hashes.open("wb") as file:
        for block in line_blocks(found.path):
            if header_lines and not found.count and block[0] == ord("#"):
                block = block[block.tobytes().index(b"\n") + 1 :]
            if (count := parse_named(block, column, numbers, starts, lengths)) < 0:
                raise bad_line(
                    found.path, block, ~count, found.count + header_lines, "is not a number with a name after it"
                )
            hashes, odd = np.empty((count, 2), np.uint64), np.empty(count, np.bool_)
            _hash_names(block, numbers, starts, lengths, _PLAIN, hashes, odd)
            file.write(hashes.data)
            yield _Lines(block, numbers[:count], starts[:count], lengths[:count], odd)
            found.count += count


@kernel
def _rotated(word: np.uint64, bits: int) -> np.uint64:
    return (word << np.uint64(bits)) | (word >> np.uint64(64 - bits))


@kernel
def _hash_names(
    block: Bytes,
    numbers: Offsets,
    starts: Offsets,
    lengths: Offsets,
    plain: NDArray[np.bool_],
    hashes: Keys,
    odd: NDArray[np.bool_],
) -> None:
    for line in range(len(odd)):
        one = two = np.uint64(lengths[line])
        fine, previous = lengths[line] <= LONGEST_NAME, np.uint8(_DOT)
        for at in range(np.uint64(starts[line]), np.uint64(starts[line] + lengths[line])):
            byte = block[at]
            fine &= plain[byte] | ((byte == _DOT) & (previous != _DOT))
            previous = byte
            one = (_rotated(one, _ROTATION_ONE) ^ byte) * _MULTIPLIER_ONE
            two = (_rotated(two, _ROTATION_TWO) + byte) * _MULTIPLIER_TWO
        hashes[line, 0] = one
        hashes[line, 1] = (two & ~_LOW) | (np.uint64(numbers[line]) & _LOW)
        odd[line] = not fine or previous == _DOT


def join_ranks(vertices: list[Named], ranks: Named, workers: Workers, folder: Path) -> Joined:
    """As many hashes as fit in memory are joined at a time. A vertex whose row is flawed comes last."""
    hosts = sum(part.count for part in vertices)
    most_flaws = _FEW_FLAWS + hosts // _HOSTS_FOR_A_FLAW
    miscount = InputError(
        f"{ranks.path} ranks {ranks.count:,} names, but there are {hosts:,} vertices: a part is missing or cut."
    )
    if not hosts <= ranks.count <= hosts + most_flaws:
        raise miscount
    slots, memory = int(_SLOTS_A_HOST * ranks.count), workers.task_memory * workers.jobs // 2
    passes = ceil_div(slots * _SLOT_BYTES, memory)
    table = np.empty((slots // passes + _SPARE_SLOTS, 2), np.uint64)
    places = zeros_within(workers.task_memory, folder, hosts, np.uint32)
    repeats, unranked, first_unranked = 0, 0, ""
    for share in range(passes):
        table.fill(0)
        if (repeated := _insert(mapped(ranks.hashes, np.uint64).reshape(-1, 2), share, passes, table)) < 0:
            raise InputError(f"{ranks.path} gives a name no place.")
        repeats += repeated
        for part in vertices:
            count, line = _look_up(mapped(part.hashes, np.uint64).reshape(-1, 2), share, passes, frozen(table), places)
            unranked += count
            if count and not first_unranked:
                first_unranked = f"{part.path}, line {line + 1:,}"
    flaws = repeats + ranks.garbled
    if flaws > most_flaws:
        raise InputError(f"{ranks.path} has {flaws:,} names that are repeated or garbled. Download it again.")
    if unranked > flaws:
        raise InputError(f"{first_unranked}: that name is not in {ranks.path}. Are they of one release?")
    if ranks.count - hosts + unranked > flaws:
        raise miscount
    save(folder / "ranks", places)
    return Joined(folder / "ranks", max(repeats, ranks.count - hosts + unranked), unranked)


@kernel
def _bucket(hashed: np.uint64, buckets: int) -> np.uint64:
    """The upper half of a hash, scaled to a number below `buckets`."""
    return ((hashed >> _HALF) * np.uint64(buckets)) >> _HALF


@kernel
def _next_slot(slot: np.uint64, slots: int) -> np.uint64:
    following = slot + np.uint64(1)
    return following if following < np.uint64(slots) else np.uint64(0)


@kernel
def _same_upper_half(one: np.uint64, other: np.uint64) -> bool:
    return bool((one ^ other) <= _LOW)


@kernel
def _insert(hashes: Keys, share: int, shares: int, table: Keys) -> int:
    """Returns how many names came again, or -1 for the place 0, which marks a free slot. The best place stays."""
    repeats = 0
    for line in range(len(hashes)):
        one, two = hashes[line, 0], hashes[line, 1]
        if _bucket(two, shares) == share:
            if (two & _LOW) == 0:
                return -1
            slot = _bucket(one, len(table))
            for _ in range(len(table)):
                if not table[slot, 1] or (table[slot, 0] == one and _same_upper_half(table[slot, 1], two)):
                    break
                slot = _next_slot(slot, len(table))
            if table[slot, 1]:
                repeats += 1
                table[slot, 1] = min(table[slot, 1], two)
            else:
                table[slot, 0], table[slot, 1] = one, two
    return repeats


@kernel
def _look_up(hashes: Keys, share: int, shares: int, table: Keys, places: Ids) -> tuple[int, int]:
    """Returns how many lines are not in the table, and the first of them."""
    missing = first = 0
    for line in range(len(hashes)):
        one, two = hashes[line, 0], hashes[line, 1]
        if _bucket(two, shares) == share:
            slot = _bucket(one, len(table))
            while table[slot, 1] and (table[slot, 0] != one or not _same_upper_half(table[slot, 1], two)):
                slot = _next_slot(slot, len(table))
            if table[slot, 1]:
                places[two & _LOW] = table[slot, 1] & _LOW
            else:
                places[two & _LOW] = _UNRANKED
                first = first if missing else line
                missing += 1
    return missing, first
