"""A damaged index is refused, and never read out of bounds."""

import contextlib
import json

import numpy as np
import pytest

from wholinks.errors import DataError, InputError
from wholinks_build import Index
from wholinks_build.csr.files import FILES


def overwrite(path, dtype, place, value):
    numbers = np.fromfile(path, dtype)
    numbers[place] = value
    numbers.tofile(path)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("fault", ["cut", "missing", "one bit"])
def test_damage_is_refused_on_opening(small, name, fault):
    data = (small / name).read_bytes()
    (small / name).unlink()
    if fault != "missing":
        (small / name).write_bytes(data[:-1] if fault == "cut" else data[:8] + bytes([data[8] ^ 1]) + data[9:])
    with pytest.raises(DataError, match="damaged"):
        Index.open(small)


def test_a_newer_index_is_refused(small):
    facts = json.loads((small / "index.json").read_text())
    (small / "index.json").write_text(json.dumps(facts | {"wholinks_index": 99}))
    with pytest.raises(DataError, match="format 99"):
        Index.open(small)


def test_a_folder_without_an_index_is_refused(tmp_path):
    with pytest.raises(InputError, match="not an index"):
        Index.open(tmp_path)


@pytest.mark.parametrize(
    ("name", "dtype", "place", "value"),
    [(f"{stem}.dat", "<u4", 1, 2**32 - 1) for stem in ("out", "in")]
    + [(f"{stem}.off", "<i8", 2, value) for stem in ("out", "in", "names") for value in (-(2**62), 2**62)],
)
def test_an_unverified_index_finds_damage_as_it_reads(small, name, dtype, place, value):
    overwrite(small / name, dtype, place, value)
    index = Index.open(small, verify=False)
    one, many = index.successors, index.successors_many
    if name.startswith("in"):
        one, many = index.predecessors, index.predecessors_many
    index.add_link(3, 0)
    for call in (
        lambda: one("b.com"),
        lambda: many(["b.com"]),
        lambda: index.two_hops("a.com", "in" if name.startswith("in") else "out"),
        index.matrix,
        index.pagerank,
        index.harmonic,
        index.compact,
        index.top,
    ):
        with pytest.raises(DataError, match="damaged"):
            call()
    for question in (index.mutuals_many, index.in_degrees, index.to_networkx, lambda ids: index.has_links(ids, ids)):
        with contextlib.suppress(DataError):
            question(range(4))
    index.close(discard=True)
