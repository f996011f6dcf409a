"""The builder does in bulk some things that the browser does in plain Python. Both must give the same."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wholinks.format.chunks import Heads
from wholinks.format.fields import DamagedChunkError, read_fields
from wholinks.format.layout import HEAD, tail_chunks
from wholinks.names import reverse
from wholinks.suffixes import domain_of
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.folding import domains_of, suffix_ranges
from wholinks_build.sources.built.fields import Fields
from wholinks_build.sources.built.links import decode_heads
from wholinks_build.work.arrays import offsets_of


@st.composite
def blocks(draw):
    """The lengths of a block's lists, and heads that fit them. Any tokens and bits are valid."""
    counts = draw(st.lists(st.integers(0, 9) | st.sampled_from([HEAD - 1, HEAD, HEAD + 1, 9000]), max_size=5))
    counts.insert(draw(st.integers(0, len(counts))), 1)
    chance, highest = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([3, 9, 63]))
    tokens = bytes(chance.randint(0, highest) for count in counts for _ in range(min(count, HEAD)))
    bits = sum(token // 2 - 1 for token in tokens if token >= 4)
    skip_table = [1] * sum(map(tail_chunks, counts))
    return counts, Heads(skip_table, skip_table, tokens, chance.randbytes((bits + 7) // 8))


def chunk_of(*fields):
    """Each field is its width and its planes."""
    content = bytearray(8)
    for width, planes in fields:
        header = 16 * (len(planes) // max(width, 1)) + width
        while header > 127:
            content.append(header & 127 | 128)
            header >>= 7
        content += bytes([header]) + (planes if width else b"")
    return bytes(content)


@given(st.lists(blocks(), min_size=1, max_size=4), st.lists(st.integers(0, 999), max_size=30))
def test_heads_are_decoded_in_bulk_as_one_by_one(run, common):
    one_by_one = [heads.head(counts, row, common)[0] for counts, heads in run for row in range(len(counts))]
    fields = Fields([chunk_of((0, b""), (0, b""), (1, heads.tokens), (1, heads.low_bits)) for _, heads in run], 4)
    first_rows, counts = offsets_of([len(counts) for counts, _ in run]), np.array(list(map(len, one_by_one)))
    arguments = fields, first_rows, counts, np.array(common, np.int64), 1 << 31
    if max(max(head, default=0) for head in one_by_one) >= 1 << 31:
        with pytest.raises(DamagedChunkError):
            decode_heads(*arguments)
        return
    heads, lasts = decode_heads(*arguments)
    assert [sorted(head) for head in np.split(heads, np.cumsum(counts)[:-1])] == one_by_one
    assert lasts.tolist() == [max(head, default=0) for head in one_by_one]


@st.composite
def fields(draw):
    width, count = draw(st.integers(0, 5)), draw(st.sampled_from([0, 1, 7, 8, 1100]))
    return width, draw(st.randoms(use_true_random=True)).randbytes(count * max(width, 1))


@settings(max_examples=300)
@given(st.lists(fields(), min_size=2, max_size=2), st.integers(0, 2), st.binary(max_size=2))
def test_fields_are_read_or_refused_in_bulk_as_one_by_one(given_fields, cut, added):
    content = chunk_of(*given_fields)
    # The reader lets a chunk end in half a header, so only values are cut.
    width, planes = given_fields[-1]
    content = content[: len(content) - min(cut, width * len(planes))] + added

    def in_bulk():
        found = Fields([content, content], 2)
        return [found.numbers(field).tolist() for field in range(2)]

    try:
        one_by_one = [list(field) * 2 for field in read_fields(content)]
    except DamagedChunkError:
        one_by_one = []
    if len(one_by_one) == 2 and max(max(field, default=0) for field in one_by_one) < 1 << 32:
        assert in_bulk() == one_by_one
    else:
        with pytest.raises(DamagedChunkError):
            in_bulk()


# Few labels, so that rules and names meet. `a-b` sorts between `a` and what is under it.
labels = st.sampled_from(["a", "b", "a-b", "ab", "1"])
keys = st.lists(labels, min_size=1, max_size=5).map(".".join) | st.sampled_from(["[::1]", "7.2.0.192"])
parents = st.lists(labels, min_size=1, max_size=3).map(".".join)
rules = parents | parents.map("{}.*".format) | st.builds("{}.!{}".format, parents, labels)


@settings(max_examples=500)
@given(st.sets(keys, min_size=1, max_size=30), st.sets(rules, min_size=1, max_size=12), st.integers(0, 10))
@example({"a", "a.b", "a.b.a", "a.b.a.b", "a.ab", "a.ab.b", "a.ab.b.a"}, {"a.*", "a.!b", "a.b.a"}, 0)
@example({"a.b.a.b.a"}, {"a.!b", "a.b.!a"}, 0)
def test_names_are_folded_in_bulk_as_one_by_one(keys, rules, start):
    keys, start = sorted(keys), min(start, len(keys) - 1)
    names = NameTable.of(keys)
    # A task folds a slice of the names.
    ranges = suffix_ranges(names, sorted(rules)) - [start, start, 0]
    in_bulk = domains_of(names.slice(start, len(names)), ranges)
    one_by_one = [domain_of(host, frozenset(rules)) or host for host in map(reverse, keys[start:])]
    assert [reverse(in_bulk[number]) for number in range(len(in_bulk))] == one_by_one
