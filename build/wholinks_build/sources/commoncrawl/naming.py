"""A release's vertices and ranks. The ranks give names and no ids, so the two are joined by a 96-bit hash."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError, quoted
from wholinks.names import LONGEST_NAME, host_of, reverse
from wholinks_build.csr.name_table import NameTable
from wholinks_build.sources.checksums import Checksum
from wholinks_build.sources.commoncrawl.text import BLOCK, Published, bad_line, line_blocks, parse_named
from wholinks_build.work.arrays import Bytes, Ids, Keys, Offsets, ceil_div, frozen, mapped, save, zeros_within
from wholinks_build.work.kernel import kernel
from wholinks_build.work.threads import in_threads
from wholinks_build.work.workers import Workers

_NAMES_A_TABLE = 1 << 18
_DOT = ord(".")
_PLAIN = np.isin(np.arange(256), list(b"abcdefghijklmnopqrstuvwxyz0123456789-_"))
_HALF, _LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
# The two halves of a hash each have a rotation and an odd multiplier of their own.
_ROTATION_ONE, _MULTIPLIER_ONE = 23, np.uint64(0x9E3779B97F4A7C15)
_ROTATION_TWO, _MULTIPLIER_TWO = 37, np.uint64(0xD6E8FEB86659FD93)
UNRANKED = np.uint32(0xFFFFFFFF)
# Real ranks have a handful of flawed rows. Many more mean a damaged file.
_FEW_FLAWS, _HOSTS_FOR_A_FLAW = 10, 1000
_SHORTEST_LINE = len("0\t\n")
_LONGEST_HEADER = 512
# Most names are looked for in vain among the picked ones, which is quick where most slots are free.
_SLOTS_A_PICKED_HOST = 3
_SLOTS_A_HOST, _SLOT_BYTES, _SPARE_SLOTS = 1.5, 16, 1024


@dataclass
class Named:
    """What one file of vertices or ranks held."""

    path: Published
    first: int = 0
    count: int = 0
    respelled: int = 0
    nameless: list[str] = field(default_factory=list)
    garbled: int = 0
    """Rows of ranks in which `?` stands for a letter that is not ASCII."""


@dataclass(kw_only=True)
class Saved(Named):
    hashes: Path
    """Those of all its lines."""
    tables: list[Path] = field(default_factory=list)


class Flaws(NamedTuple):
    passed_over: int
    """Rows of the ranks that name no vertex, or one that is ranked already."""
    unranked: int


class Lines(NamedTuple):
    block: Bytes
    numbers: Offsets
    starts: Offsets
    """Of the names in `block`."""
    lengths: Offsets

    def take(self, lines: NDArray[np.intp]) -> Lines:
        return Lines(self.block, self.numbers[lines], self.starts[lines], self.lengths[lines])

    def hashed(self) -> tuple[Keys, NDArray[np.bool_]]:
        """Two uint64 a line: 96 bits of the name's hash, then the line's number. And which break the name rule."""
        hashes, odd = np.empty((len(self.numbers), 2), np.uint64), np.empty(len(self.numbers), np.bool_)
        _hash_names(self.block, self.numbers, self.starts, self.lengths, _PLAIN, hashes, odd)
        return hashes, odd

    def names(self, odd: NDArray[np.bool_], found: Named | None = None) -> NameTable:
        """By the name rule. `found` is told of those that had to be changed."""
        names = NameTable.cut(self.block, self.starts, self.lengths)
        return _respelled(names, np.flatnonzero(odd), found) if odd.any() else names


def vertex_lines(found: Named, checksum: Checksum | None = None) -> Iterator[Lines]:
    for lines in _parsed(found, line_blocks(found.path, checksum), column=1, header_lines=0):
        if not found.count:
            found.first = int(lines.numbers[0])
        if len(wrong := np.flatnonzero(lines.numbers != np.arange(len(lines.numbers)) + found.first + found.count)):
            cause = f"should have the id {found.first + found.count + wrong[0]}, as ids are dense"
            raise bad_line(found.path, lines.block, int(wrong[0]), found.count, cause)
        yield lines


def rank_hashes(found: Named, checksum: Checksum | None = None) -> Iterator[Keys]:
    """As `Lines.hashed` gives them, so each has its row's place."""
    blocks = line_blocks(found.path, checksum)
    first_line, _, rest = next((block.tobytes() for block in blocks), b"").partition(b"\n")
    header = first_line[:_LONGEST_HEADER].decode(errors="replace").split()
    if header[:1] != ["#harmonicc_pos"] or "#host_rev" not in header:
        raise InputError(f"{found.path}, line 1: {quoted(' '.join(header))} is not the header of a file of ranks.")
    rows = chain([np.frombuffer(bytearray(rest), np.uint8)], blocks)
    for lines in _parsed(found, rows, header.index("#host_rev"), header_lines=1):
        hashes, odd = lines.hashed()
        names = zip(lines.starts[odd], lines.lengths[odd], strict=True)
        found.garbled += sum(ord("?") in lines.block[start : start + length] for start, length in names)
        yield hashes


def _parsed(found: Named, blocks: Iterator[Bytes], column: int, header_lines: int) -> Iterator[Lines]:
    numbers, starts, lengths = (np.empty(BLOCK // _SHORTEST_LINE + 1, np.int64) for _ in range(3))
    for block in blocks:
        if (count := parse_named(block, column, numbers, starts, lengths)) < 0:
            cause = "is not a number with a name after it"
            raise bad_line(found.path, block, ~count, found.count + header_lines, cause)
        yield Lines(block, numbers[:count], starts[:count], lengths[:count])
        found.count += count


def read_vertices(path: Path, stem: Path) -> Saved:
    found, held = Saved(path, hashes=stem), list[NameTable]()
    with stem.open("wb") as file:
        for lines in vertex_lines(found):
            hashes, odd = lines.hashed()
            file.write(hashes.data)
            held.append(lines.names(odd, found))
            if sum(map(len, held)) >= _NAMES_A_TABLE:
                found.tables.append(NameTable.joined(held).save(Path(f"{stem}-{len(found.tables)}")))
                held.clear()
    if held:
        found.tables.append(NameTable.joined(held).save(Path(f"{stem}-{len(found.tables)}")))
    return found


def _respelled(names: NameTable, odd: NDArray[np.intp], found: Named | None) -> NameTable:
    """Old releases hold a few names that are not plain ASCII. One that is no host's name at all becomes empty."""
    keys = []
    for number in odd:
        name = reverse(names[number])
        is_like_a_url = any(sign in name for sign in "/\\?#")
        host = None if is_like_a_url else host_of(name)
        keys.append(reverse(host or ""))
        if found and host is None:
            found.nameless.append(name)
        elif found and host != name:
            found.respelled += 1
    numbers = np.arange(len(names))
    numbers[odd] = np.arange(len(odd)) + len(names)
    return NameTable.joined([names, NameTable.of(keys)]).take(numbers)


def read_ranks(path: Path, stem: Path) -> Saved:
    found = Saved(path, hashes=stem)
    with stem.open("wb") as file:
        file.writelines(hashes.ravel().data for hashes in rank_hashes(found))
    return found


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


def join_ranks(vertices: list[Saved], ranks: Saved, workers: Workers, folder: Path) -> tuple[Path, Flaws]:
    """A file of each vertex's place, as uint32. As many hashes as fit in memory are joined at a time."""
    hosts = sum(part.count for part in vertices)
    require_a_row_each(ranks, hosts)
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
        look_up = partial(_look_up_part, share, passes, frozen(table), places)
        for part, (count, line) in zip(vertices, in_threads(look_up, vertices, workers.jobs), strict=True):
            unranked += count
            if count and not first_unranked:
                first_unranked = f"{part.path}, line {line + 1:,}"
    flaws = _few_flaws(ranks, hosts, repeats, unranked, first_unranked)
    save(folder / "ranks", places)
    return folder / "ranks", flaws


def _look_up_part(share: int, shares: int, table: Keys, places: Ids, part: Saved) -> tuple[int, int]:
    return _look_up(mapped(part.hashes, np.uint64).reshape(-1, 2), share, shares, table, places)


def join_some(vertices: Sequence[Named], ranks: Named, picked: Keys, rows: Keys) -> tuple[Ids, Flaws]:
    """The place of each picked vertex. Those and `rows` are hashes, among which are all that have a flaw."""
    table, repeats = table_of(rows)
    places, renumbered = np.empty(len(picked), np.uint32), picked.copy()
    renumbered[:, 1] = (picked[:, 1] & ~_LOW) | np.arange(len(picked), dtype=np.uint64)
    unranked, first = _look_up(frozen(renumbered), 0, 1, table, places)
    vertex = int(numbers_of(picked)[first])
    part = next(part for part in vertices if part.first <= vertex < part.first + part.count)
    hosts = sum(part.count for part in vertices)
    return places, _few_flaws(ranks, hosts, repeats, unranked, f"{part.path}, line {vertex - part.first + 1:,}")


def numbers_of(hashes: Keys) -> Ids:
    return hashes[:, 1].astype(np.uint32)


def table_of(hashes: Keys) -> tuple[Keys, int]:
    """A hash table of lines whose numbers are not 0, and how many names came again."""
    table = np.zeros((_SLOTS_A_PICKED_HOST * len(hashes) + _SPARE_SLOTS, 2), np.uint64)
    repeats = _insert(frozen(hashes), 0, 1, table)
    return frozen(table), repeats


def require_a_row_each(ranks: Named, hosts: int) -> None:
    if not hosts <= ranks.count <= hosts + _most_flaws(hosts):
        raise _miscount(ranks, hosts)


def _most_flaws(hosts: int) -> int:
    return _FEW_FLAWS + hosts // _HOSTS_FOR_A_FLAW


def _miscount(ranks: Named, hosts: int) -> InputError:
    return InputError(
        f"{ranks.path} ranks {ranks.count:,} names, but there are {hosts:,} vertices: a part is missing or cut."
    )


def _few_flaws(ranks: Named, hosts: int, repeats: int, unranked: int, first_unranked: str) -> Flaws:
    flaws = repeats + ranks.garbled
    if flaws > _most_flaws(hosts):
        raise InputError(f"{ranks.path} has {flaws:,} names that are repeated or garbled. Download it again.")
    if unranked > flaws:
        raise InputError(f"{first_unranked}: that name is not in {ranks.path}. Are they of one release?")
    if ranks.count - hosts + unranked > flaws:
        raise _miscount(ranks, hosts)
    return Flaws(max(repeats, ranks.count - hosts + unranked), unranked)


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
def _slot_of(one: np.uint64, two: np.uint64, table: Keys) -> np.uint64:
    """The one that has the hash, or else a free one."""
    slot = _bucket(one, len(table))
    while table[slot, 1] and (table[slot, 0] != one or not _same_upper_half(table[slot, 1], two)):
        slot = _next_slot(slot, len(table))
    return slot


@kernel
def held_in(table: Keys, hashes: Keys, held: NDArray[np.bool_]) -> None:
    for line in range(len(hashes)):
        held[line] = table[_slot_of(hashes[line, 0], hashes[line, 1], table), 1] != 0


@kernel
def _look_up(hashes: Keys, share: int, shares: int, table: Keys, places: Ids) -> tuple[int, int]:
    """Returns how many lines are not in the table, and the first of them."""
    missing = first = 0
    for line in range(len(hashes)):
        one, two = hashes[line, 0], hashes[line, 1]
        if _bucket(two, shares) == share:
            slot = _slot_of(one, two, table)
            if table[slot, 1]:
                places[two & _LOW] = table[slot, 1] & _LOW
            else:
                places[two & _LOW] = UNRANKED
                first = first if missing else line
                missing += 1
    return missing, first
