"""The builder does in bulk some things that the browser does in plain Python. Both must give the same."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wholinks.format.chunks import Heads
from wholinks.format.layout import HEAD, tail_chunks
from wholinks.names import reverse
from wholinks.suffixes import domain_of
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.folding import domains_of, suffix_ranges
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


@given(st.lists(blocks(), min_size=1, max_size=4))
def test_heads_are_decoded_in_bulk_as_one_by_one(run):
    one_by_one = [heads.head(counts, row, ())[0] for counts, heads in run for row in range(len(counts))]
    starts = offsets_of(np.array([len(head) for head in one_by_one]))
    in_bulk = decode_heads([heads for _, heads in run], starts, np.array([len(heads.tokens) for _, heads in run]))
    assert in_bulk.tolist() == [position for head in one_by_one for position in head]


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
