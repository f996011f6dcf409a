"""The two ways into a graph: by name through the directory, and by position through the cards."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from operator import add, itemgetter
from typing import Any

from wholinks.fetch.places import Place
from wholinks.fetch.query import Chunk, Query, Stream, both, together
from wholinks.format.chunks import Cards, Leaf, Root, require, suffix_rules
from wholinks.format.layout import STREAMS, Direction, Kind, stamp
from wholinks.format.manifest import GraphEntry, Release
from wholinks.graph.blocks import Block, Host
from wholinks.graph.evidence import Evidence
from wholinks.graph.rows import Rows
from wholinks.names import is_under, range_under, reverse
from wholinks.provenance import has_all_links

BEST_NAMES = 4096
# No writer puts fewer in a leaf that another follows.
_BLOCKS_A_LEAF = 256
# Past this many leaves, the root alone tells well enough how many hosts a range of names holds.
_LEAVES_COUNTED = 2
_MOST_REMEMBERED = 1000


class Graph:
    def __init__(self, place: Place, release: Release, entry: GraphEntry) -> None:
        self.release = release
        self.entry = entry
        self.level = entry["level"]
        self.hosts = entry["hosts"]
        self.cut = entry.get("cut")
        self._build = int(entry["data"]["id"], 16)
        self._streams = {name: Stream(place, entry["data"], name) for name in STREAMS}
        self._suffixes = Stream(place, release["suffixes"], "suffixes")
        self.evidence = Evidence(place, entry["data"], release["graphs"][0]["data"]) if "evidence" in entry else None
        self._last_named: dict[str, int] = {}
        self._best_names: list[str] = []
        self._root: Root | None = None
        self._rules: frozenset[str] | None = None

    @property
    def card_chunks(self) -> int:
        return -(-self.hosts // self.entry["card_hosts"])

    @property
    def is_cut_to_the_best(self) -> bool:
        """Such a cut has every link among the hosts that it holds."""
        return self.cut is not None and self.cut["kind"] == "top"

    @property
    def has_all_links_among_its_hosts(self) -> bool:
        return has_all_links(self.cut)

    def has_all_of(self, name: str) -> bool:
        """Whether it surely holds that host and all under it, with all their links, as the whole graph does."""
        return self.cut is None or is_under(name, tuple(self.cut.get("sites", ())))

    def may_have_all_of(self, name: str) -> bool:
        """`has_all_of`, with the benefit of the doubt for a cut that does not record what it was made around."""
        return self.has_all_of(name) or (
            self.cut is not None and self.cut["kind"] == "around" and "sites" not in self.cut
        )

    def root(self) -> Query[Root]:
        if self._root is None:
            stream = self._streams["root"]
            (root,) = yield [Chunk(stream, 0, stream.size, stamp(self._build, Kind.ROOT), Root)]
            groups = -(-self.hosts // (self.entry["card_hosts"] * self.entry["card_group"]))
            require(
                (root.first_ids[-1], len(root.strides)) == (self.hosts, groups),
                "the directory does not match the manifest",
            )
            self._root = root
        return self._root

    def suffix_rules(self) -> Query[frozenset[str]]:
        if self._rules is None:
            place = stamp(int(self.release["suffixes"]["id"], 16), Kind.SUFFIXES)
            (self._rules,) = yield [Chunk(self._suffixes, 0, self._suffixes.size, place, suffix_rules)]
        assert self._rules is not None
        return self._rules

    def prepare(self) -> Query[None]:
        """Decode the boot data first, so that queries that run together keep in step."""
        if self._root is None or self._rules is None:
            yield from both(self.root(), self.suffix_rules())
        if self.evidence:
            yield from self.evidence.prepare()

    def find(
        self, names: Sequence[str], directions: Sequence[Direction] = (), tails: bool = False
    ) -> Query[list[Host | None]]:
        """Each of the hosts, with its lists in `directions` ready, in two rounds at most."""
        root = yield from self.root()
        keys = [reverse(name) for name in names]
        numbers = [_slot(root.keys, key) for key in keys]
        leaves = yield from self._leaves(root, set(numbers))
        places = [(number, _slot(leaves[number].keys, key)) for number, key in zip(numbers, keys, strict=True)]
        blocks = {place: self._block(root, place[0], leaves[place[0]], place[1]) for place in set(places)}
        yield from together(block.load(directions, tails) for block in blocks.values())
        return [blocks[place].find(key) for place, key in zip(places, keys, strict=True)]

    def read_totals_ahead(self, *names: str) -> Query[None]:
        """Beside `find`, this brings the hosts' evidence into the cache in the same two rounds."""
        assert self.evidence is not None
        root, totals = (yield from self.root()), self.evidence.tables["totals"]
        numbers = {key: _slot(root.keys, key) for key in map(reverse, names)}
        starts = [(root.first_ids[number], root.first_ids[number] + 1) for number in numbers.values()]
        leaves, _ = yield from both(self._leaves(root, set(numbers.values())), totals.places(starts))
        firsts = [root.first_ids[n] + leaves[n].first_ids[_slot(leaves[n].keys, key)] for key, n in numbers.items()]
        yield from totals.chunks([(first, first + 1) for first in firsts])

    def position_of(self, name: str) -> Query[int | None]:
        """It takes no round for a row of the list that was shown last."""
        if name in self._last_named:
            return self._last_named[name]
        (host,) = yield from self.find([name])
        return host.position if host else None

    def blocks_between(self, low: str, high: str, most: int) -> Query[tuple[list[Block], bool]]:
        """Up to `most` unloaded blocks that may hold reversed names from `low` to `high`, and if that is all."""
        root = yield from self.root()
        numbers = _slots_between(root.keys, low, high)
        leaves = yield from self._leaves(root, numbers[: 2 + most // _BLOCKS_A_LEAF])
        blocks = [
            self._block(root, number, leaf, slot)
            for number, leaf in leaves.items()
            for slot in _slots_between(leaf.keys, low, high)
        ]
        return blocks[:most], len(leaves) == len(numbers) and len(blocks) <= most

    def holds_site(self, name: str) -> Query[bool]:
        """Whether the host, or any under it, is in the graph."""
        low, high = range_under(reverse(name))
        # The first name from `low` on is in the block that could hold `low`, or in the next.
        (itself,), (blocks, _) = yield from both(self.find([name]), self.blocks_between(low, high, 2))
        yield from together(block.load([]) for block in blocks)
        return itself is not None or any(block.hosts_between(low, high) for block in blocks)

    def most_hosts_under(self, name: str) -> Query[int]:
        """At least as many as are under the name, from the directory alone."""
        root, (low, high) = (yield from self.root()), range_under(reverse(name))
        numbers = _slots_between(root.keys, low, high)
        if len(numbers) > _LEAVES_COUNTED:
            return root.first_ids[numbers.stop] - root.first_ids[numbers.start]
        leaves = (yield from self._leaves(root, numbers)).values()
        slots = [(leaf, _slots_between(leaf.keys, low, high)) for leaf in leaves]
        return sum(leaf.first_ids[blocks.stop] - leaf.first_ids[blocks.start] for leaf, blocks in slots)

    def positions_under(self, name: str) -> Query[list[int]]:
        """Of the host of that name, and of all under it."""
        low, high = range_under(reverse(name))
        blocks, _ = yield from self.blocks_between(low, high, self.hosts * _BLOCKS_A_LEAF)
        (itself,), _ = yield from both(self.find([name]), together(block.load([]) for block in blocks))
        positions = [itself.position] if itself else []
        for names in (block.names for block in blocks):
            positions += names.positions[bisect_left(names.keys, low) : bisect_left(names.keys, high)]
        return positions

    def _leaves(self, root: Root, numbers: Iterable[int]) -> Query[dict[int, Leaf]]:
        starts, stream, ordered = root.leaf_addresses, self._streams["leaves"], sorted(numbers)
        leaves = yield [
            Chunk(stream, starts[n], starts[n + 1] - starts[n], stamp(self._build, Kind.LEAF, n), Leaf) for n in ordered
        ]
        return dict(zip(ordered, leaves, strict=True))

    def _block(self, root: Root, number: int, leaf: Leaf, slot: int) -> Block:
        return Block(self._streams, self._build, root, number, leaf, slot)

    def rows_at(self, positions: Sequence[int]) -> Query[Rows]:
        """The host, rank and degrees at each position, in one round."""
        ascending, size = sorted(positions), self.entry["card_hosts"]
        require(not ascending or ascending[-1] < self.hosts, "a list names a host that is not in the graph")
        starts, at = {}, 0
        while at < len(ascending):
            starts[number := ascending[at] // size] = at
            at = bisect_left(ascending, (number + 1) * size, at)
        cards = (yield from self.cards(list(starts))) if starts else {}
        hosts: list[str] = []
        skipped: list[int] = []
        in_degrees: list[int] = []
        out_degrees: list[int] = []
        for (number, card), (start, stop) in zip(cards.items(), pairwise([*starts.values(), at]), strict=True):
            first = number * size
            pick: Callable[[Any], Any]
            if stop - start == 1:
                row = ascending[start] - first
                pick = itemgetter(slice(row, row + 1))
                hosts.append(card.host(row))
            else:
                pick = itemgetter(*[position - first for position in ascending[start:stop]])
                hosts += pick(card.hosts)
            in_degrees += pick(card.in_degrees)
            out_degrees += pick(card.out_degrees)
            if self.cut:
                skipped += pick(card.skipped_ranks)
        if self.evidence and 1 < len(hosts) <= _MOST_REMEMBERED:
            self._last_named = dict(zip(hosts, ascending, strict=True))
        ranks = [position + 1 for position in ascending]
        if self.cut:
            ranks = list(map(add, ranks, skipped, strict=True))
        rows = Rows(host=hosts, rank=ranks, in_degree=in_degrees, out_degree=out_degrees)
        if ascending == list(positions):
            return rows
        return rows.pick(map({position: at for at, position in enumerate(ascending)}.__getitem__, positions))

    def cards(self, numbers: Sequence[int]) -> Query[dict[int, Cards]]:
        root = yield from self.root()
        stream, size, group_size = self._streams["cards"], self.entry["card_hosts"], self.entry["card_group"]
        first, wanted = stamp(self._build, Kind.CARDS), []
        for number in numbers:
            group, slot = divmod(number, group_size)
            stride = root.strides[group]
            wanted.append(
                Chunk(stream, root.stride_sums[group] * group_size + slot * stride, stride, first ^ number, Cards)
            )
        cards = dict(zip(numbers, (yield wanted), strict=True))
        full = all(card.size == size or number * size + card.size == self.hosts for number, card in cards.items())
        require(full, "a chunk of names has the wrong length")
        return cards

    def best_names(self) -> Query[list[str]]:
        """The names that come with the boot data, best first."""
        if not self._best_names:
            numbers = range(-(-min(BEST_NAMES, self.hosts) // self.entry["card_hosts"]))
            self._best_names = [host for card in (yield from self.cards(numbers)).values() for host in card.hosts]
        return self._best_names

    def hosts_up_to(self, rank: int) -> Query[int]:
        """How many of this graph's hosts have that rank or a better one."""
        if self.cut is None:
            return min(rank, self.hosts)
        root = yield from self.root()
        span = self.entry["card_hosts"] * self.entry["card_group"]
        group = bisect_right(range(len(root.strides)), rank, key=lambda g: g * span + 1 + root.skipped_ranks[g]) - 1
        if group < 0:
            return 0
        rows = yield from self.rows_at(range(group * span, min(self.hosts, (group + 1) * span)))
        return group * span + bisect_right(rows.column("rank"), rank)


def _slot(keys: list[str], key: str) -> int:
    return max(0, bisect_right(keys, key) - 1)


def _slots_between(keys: list[str], low: str, high: str) -> range:
    return range(_slot(keys, low), max(1, bisect_left(keys, high)))
