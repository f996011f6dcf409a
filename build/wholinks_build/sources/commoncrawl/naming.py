"""A release's vertices and ranks. The ranks give names and no ids, so the two are joined by a 96-bit hash."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks.errors import InputError, quoted
from wholinks.names import LONGEST_NAME, host_of, reverse
from wholinks_build.csr.name_table import NameTable
from wholinks_build.sources.commoncrawl.text import BLOCK, bad_line, first_bytes, line_blocks, parse_named
from wholinks_build.work.arrays import Bytes, Ids, Keys, Offsets, frozen, mapped, save, zeros_within
from wholinks_build.work.kernel import kernel
from wholinks_build.work.workers import Workers

_NAMES_A_TABLE = 1 << 18
_DOT = ord(".")
_PLAIN = np.isin(np.arange(256), list(b"abcdefghijklmnopqrstuvwxyz0123456789-_"))
_LOW = np.uint64(0xFFFFFFFF)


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


def read_vertices(path: Path, stem: Path) -> Named:
    found, held = Named(path, stem), list[NameTable]()
    for block, ids, starts, lengths, odd in _hashed_lines(found, 1, 0):
        found.first = found.first if found.count else int(ids[0])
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
        host = host_of(reverse(names[number])) if not set(names[number]) & set("/\\?#") else None
        keys.append(reverse(host or ""))
        found.respelled += host is not None and keys[-1] != names[number]
        found.nameless += [reverse(names[number])] if host is None else []
    numbers = np.arange(len(names))
    numbers[odd] = np.arange(len(odd)) + len(names)
    return NameTable.joined([names, NameTable.of(keys)]).take(numbers)


def read_ranks(path: Path, stem: Path) -> Named:
    header = first_bytes(path).partition(b"\n")[0].decode(errors="replace").split()
    if header[:1] != ["#harmonicc_pos"] or "#host_rev" not in header:
        raise InputError(f"{path}, line 1: {quoted(' '.join(header))} is not the header of a file of ranks.")
    found = Named(path, stem)
    for _ in _hashed_lines(found, header.index("#host_rev"), 1):
        pass
    return found


def _hashed_lines(
    found: Named, column: int, header_lines: int
) -> Iterator[tuple[Bytes, Offsets, Offsets, Offsets, NDArray[np.bool_]]]:
    """For each block: its lines' numbers, where their names lie, and which of those break the name rule."""
    numbers, starts, lengths = (np.empty(BLOCK // 3 + 1, np.int64) for _ in range(3))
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
            yield block, numbers[:count], starts[:count], lengths[:count], odd
            found.count += count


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
            one = ((one << np.uint64(23) | one >> np.uint64(41)) ^ byte) * np.uint64(0x9E3779B97F4A7C15)
            two = ((two << np.uint64(37) | two >> np.uint64(27)) + byte) * np.uint64(0xD6E8FEB86659FD93)
        hashes[line, 0], hashes[line, 1] = one, two & ~_LOW | np.uint64(numbers[line]) & _LOW
        odd[line] = not fine or previous == _DOT


def join_ranks(vertices: list[Named], ranks: Named, workers: Workers, folder: Path) -> Path:
    """A file of each vertex's place in the ranks. As many hashes as fit in memory are joined at a time."""
    hosts = sum(part.count for part in vertices)
    if ranks.count != hosts:
        raise InputError(
            f"{ranks.path} ranks {ranks.count:,} names, but there are {hosts:,} vertices: a part is missing or cut."
        )
    passes = -(-hosts * 24 // (workers.task_memory * workers.jobs // 2))
    table = np.empty((hosts * 3 // (2 * passes) + 1024, 2), np.uint64)
    places = zeros_within(workers.task_memory, folder, hosts, np.uint32)
    for share in range(passes):
        table.fill(0)
        if not _insert(mapped(ranks.hashes, np.uint64).reshape(-1, 2), share, passes, table):
            raise InputError(f"{ranks.path} ranks a name twice, or gives it no place.")
        for part in vertices:
            line = _look_up(mapped(part.hashes, np.uint64).reshape(-1, 2), share, passes, frozen(table), places)
            if line >= 0:
                raise InputError(
                    f"{part.path}, line {line + 1:,}: that name is not in {ranks.path}. Are they of one release?"
                )
    save(folder / "ranks", places)
    return folder / "ranks"


@kernel
def _insert(hashes: Keys, share: int, shares: int, table: Keys) -> bool:
    size = np.uint64(len(table))
    for line in range(len(hashes)):
        one, two = hashes[line, 0], hashes[line, 1]
        if (two >> np.uint64(32)) * np.uint64(shares) >> np.uint64(32) == share:
            slot = (one >> np.uint64(32)) * size >> np.uint64(32)
            for _ in range(len(table)):
                if not table[slot, 1] or (table[slot, 0] == one and table[slot, 1] ^ two <= _LOW):
                    break
                slot = slot + np.uint64(1) if slot + np.uint64(1) < size else np.uint64(0)
            if table[slot, 1] or not two & _LOW:
                return False
            table[slot, 0], table[slot, 1] = one, two
    return True


@kernel
def _look_up(hashes: Keys, share: int, shares: int, table: Keys, places: Ids) -> int:
    """Returns the first line that is not in the table, or -1."""
    size = np.uint64(len(table))
    for line in range(len(hashes)):
        one, two = hashes[line, 0], hashes[line, 1]
        if (two >> np.uint64(32)) * np.uint64(shares) >> np.uint64(32) == share:
            slot = (one >> np.uint64(32)) * size >> np.uint64(32)
            while table[slot, 0] != one or table[slot, 1] ^ two > _LOW:
                if not table[slot, 1]:
                    return line
                slot = slot + np.uint64(1) if slot + np.uint64(1) < size else np.uint64(0)
            places[two & _LOW] = table[slot, 1] & _LOW
    return -1
