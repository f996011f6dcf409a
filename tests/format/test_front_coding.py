"""Finding a name among front-coded ones, against a plain list."""

from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from wholinks.format.chunks import Names

KEYS = st.text("ab.-", min_size=1, max_size=6)


@settings(max_examples=300)
@given(st.lists(KEYS, min_size=1, max_size=40, unique=True).map(sorted), st.lists(KEYS), st.integers(0, 6))
@example(["ab", "abb", "b"], ["a", "aba", "abbb", "c"], 6)
def test_the_row_of_a_name(keys, others, most_shared):
    shared = [max(n for n in range(most_shared + 1) if a[:n] == b[:n]) for a, b in pairwise(["", *keys])]
    rests = "".join(f"{key[length:]}\n" for key, length in zip(keys, shared, strict=True))
    names = Names(bytes(shared), *[bytes(len(keys))] * 7, rests.encode())
    assert names.keys == keys
    for key in keys + others:
        assert names.row_of(key) == (keys.index(key) if key in keys else None)
