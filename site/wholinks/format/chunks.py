"""What each kind of chunk holds. Each is made from its fields, in the order of its arguments."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import add

from wholinks.format.fields import DamagedChunkError, Field, read_fields
from wholinks.format.layout import HEAD, Direction, tail_chunks

NAME_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789-_.[]:\n"
MOST_LINES = 1 << 16
# A token gives a gap's top two bits and says how many low bits follow.
_TOKEN_BITS = bytes(max(0, token // 2 - 1) for token in range(64))
_TOKEN_TOPS = [token if token < 4 else 2 + token % 2 for token in range(64)]
_TOKENS = [(bits, (1 << bits) - 1, top << bits) for top, bits in zip(_TOKEN_TOPS, _TOKEN_BITS, strict=True)]
_BITS_TABLE = _TOKEN_BITS.ljust(256, b"\0")


def decode[Decoded](content: bytes, kind: Callable[..., Decoded]) -> Decoded:
    try:
        return kind(*read_fields(content))
    except (TypeError, ValueError) as error:
        raise DamagedChunkError(f"a chunk has the wrong fields ({error})") from None


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise DamagedChunkError(otherwise)


def as_bytes(field: Field) -> bytes:
    if not isinstance(field, bytes):
        raise ValueError("numbers where bytes belong")
    return field


def lines(field: Field, allowed: bytes = NAME_BYTES) -> list[str]:
    text = as_bytes(field)
    # This is what lets every output format write names without escaping them.
    require(not text.translate(None, allowed), "a chunk holds something that is not a host name")
    found = text.decode().split("\n", MOST_LINES)
    require(not found.pop(), "a chunk holds too many names, or a cut one")
    return found


def _front_coded(shared: Field, rests: Field) -> list[str]:
    key = ""
    return [key := key[:length] + rest for length, rest in zip(as_bytes(shared), lines(rests), strict=True)]


def same_length(*columns: Field | list[str]) -> None:
    require(len(set(map(len, columns))) == 1 and columns[0], "a chunk's columns are empty or differ in length")


def starts(lengths: Iterable[int]) -> list[int]:
    return list(accumulate(lengths, initial=0))


class Root:
    """Where each directory leaf and each group of card chunks lies."""

    def __init__(
        self,
        shared: Field,
        rests: Field,
        hosts: Field,
        leaf_bytes: Field,
        names_bytes: Field,
        in_bytes: Field,
        out_bytes: Field,
        strides: Field,
        skipped: Field,
        linkers: Field,
    ) -> None:
        self.keys = _front_coded(shared, rests)
        same_length(self.keys, hosts, leaf_bytes, names_bytes, in_bytes, out_bytes)
        same_length(strides, skipped)
        self.first_ids = starts(hosts)
        self.leaf_addresses = starts(leaf_bytes)
        self.addresses = {"names": starts(names_bytes), "in": starts(in_bytes), "out": starts(out_bytes)}
        self.strides = strides
        self.stride_sums = starts(strides)
        self.skipped_ranks = skipped
        self.common_linkers = linkers


class Leaf:
    """A run of blocks: the lowest name that each can hold, and where it lies in each stream."""

    def __init__(
        self,
        shared: Field,
        rests: Field,
        hosts: Field,
        names: Field,
        in_heads: Field,
        in_tails: Field,
        out_heads: Field,
        out_tails: Field,
    ) -> None:
        self.keys = _front_coded(shared, rests)
        same_length(self.keys, hosts, names, in_heads, in_tails, out_heads, out_tails)
        self.first_ids = starts(hosts)
        self.sizes = {"names": names, "in": in_heads, "out": out_heads}
        """Of each block's first chunk in the stream. The tails of its lists follow their heads."""
        self.addresses = {
            "names": starts(names),
            "in": starts(map(add, in_heads, in_tails, strict=True)),
            "out": starts(map(add, out_heads, out_tails, strict=True)),
        }


class Names:
    """A block's hosts in name order."""

    def __init__(
        self,
        shared: Field,
        in_counts: Field,
        out_counts: Field,
        in_missing: Field,
        out_missing: Field,
        skipped: Field,
        uncaptured: Field,
        positions: Field,
        rests: Field,
    ) -> None:
        self.keys = _front_coded(shared, rests)
        same_length(self.keys, in_counts, out_counts, in_missing, out_missing, skipped, uncaptured, positions)
        self.positions = positions
        self.counts: dict[Direction, Field] = {"in": in_counts, "out": out_counts}
        self.missing: dict[Direction, Field] = {"in": in_missing, "out": out_missing}
        self.skipped_ranks = skipped
        self.uncaptured = uncaptured


class Heads:
    """The start of each of a block's lists in one direction, and the skip tables of those that go on."""

    def __init__(self, tail_spans: Field, tail_bytes: Field, tokens: Field, low_bits: Field) -> None:
        self.tokens = as_bytes(tokens)
        self.low_bits = as_bytes(low_bits)
        require(len(tail_spans) == len(tail_bytes), "a skip table's columns differ in length")
        self.tail_spans = tail_spans
        self.tail_addresses = starts(tail_bytes)
        self._first_tokens: list[int] = []
        self._last_read = (0, 0)
        """A token's number, and where its bits start. A scan goes on from there."""

    def head(self, counts: Field, row: int, common: Field) -> tuple[list[int], int]:
        """The head of the block's list `row`, and the number of its first entry in the skip table.

        The first codes stand for the positions in `common`, and the rest for all positions in order.
        """
        if not self._first_tokens:
            self._first_tokens = starts([count if count < HEAD else HEAD for count in counts])
        first, last = self._first_tokens[row : row + 2]
        tokens, bit = self.tokens[first:last], self._first_bit(first)
        end_bit = bit + sum(tokens.translate(_BITS_TABLE))
        self._last_read = last, end_bit
        first_tail = end_tail = 0
        if counts[row] > HEAD:
            first_tail = sum(tail_chunks(count) for count in counts[:row] if count > HEAD)
            end_tail = first_tail + tail_chunks(counts[row])
        fits = last <= len(self.tokens) and end_bit <= 8 * len(self.low_bits) and end_tail <= len(self.tail_spans)
        require(fits and max(tokens, default=0) < 64, "a block's lists do not match its counts")
        bits = int.from_bytes(self.low_bits[bit >> 3 : (end_bit + 7) >> 3], "little") >> (bit & 7)
        head, position = [], -1
        for token in tokens:
            width, mask, top = _TOKENS[token]
            position += (top | (bits & mask)) + 1
            bits >>= width
            head.append(position)
        if listed := len(common):
            head = sorted([common[code] if code < listed else code - listed for code in head])
        return head, first_tail

    def _first_bit(self, token: int) -> int:
        known, bit = self._last_read if self._last_read[0] <= token else (0, 0)
        return bit + sum(self.tokens[known:token].translate(_BITS_TABLE))


class Tail:
    """A stretch of one long list."""

    def __init__(self, gaps: Field) -> None:
        self._gaps = gaps

    def after(self, previous: int) -> list[int]:
        return [previous := previous + gap + 1 for gap in self._gaps]


class Cards:
    """A run of hosts in rank order, with what a result row shows of each."""

    def __init__(self, in_degrees: Field, out_degrees: Field, skipped: Field, hosts: Field) -> None:
        self.hosts = lines(hosts)
        same_length(self.hosts, in_degrees, out_degrees, skipped)
        self.in_degrees = in_degrees
        self.out_degrees = out_degrees
        self.skipped_ranks = skipped


def suffix_rules(shared: Field, rests: Field) -> frozenset[str]:
    """The Public Suffix List, with each rule reversed like a name."""
    rule = ""
    pieces = zip(as_bytes(shared), lines(rests, NAME_BYTES + b"*!"), strict=True)
    return frozenset([rule := rule[:length] + rest for length, rest in pieces])
