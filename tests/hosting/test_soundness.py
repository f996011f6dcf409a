"""`verify` finds data that was written wrongly, although every checksum holds."""

import random

import numpy as np
import pytest

from support.graphs import site_of
from wholinks.format.layout import Kind
from wholinks_build.hosting.verify import verify
from wholinks_build.shards.packing import Column, Packer

HOSTS = [f"h{number:04}.example" for number in range(3000)]
CHANCE = random.Random(2)
LINKS = {
    *(tuple(CHANCE.sample(HOSTS, 2)) for _ in range(9000)),
    *((HOSTS[0], host) for host in HOSTS[1:2700]),
    *((host, HOSTS[1]) for host in HOSTS[300:]),
}
FIELDS = {
    Kind.NAMES: (0, 1, 2, 3, 4, 5, 7, 8),
    Kind.CARDS: range(4),
    **dict.fromkeys((Kind.IN_HEADS, Kind.OUT_HEADS), range(4)),
    **dict.fromkeys((Kind.IN_TAIL, Kind.OUT_TAIL), (0,)),
}
TEXTS = ((Kind.NAMES, 8), (Kind.CARDS, 3))


def test_long_lists_are_sound(tmp_path):
    assert not verify(site_of(LINKS, tmp_path, level="host")).findings


@pytest.mark.parametrize(("kind", "field"), [(kind, field) for kind, fields in FIELDS.items() for field in fields])
def test_one_wrong_value_is_found(tmp_path, monkeypatch, kind, field):
    frames = Packer.frames

    def spoiled(packer, its_kind, numbers, columns, *rest):
        if its_kind == kind and columns[field].counts.any():
            column = columns[field]
            values, first = np.array(column.values), column.starts[column.counts > 0][0]
            values[first] = ord("<") if (kind, field) in TEXTS else values[first] ^ 1
            columns = [*columns[:field], Column(values, column.starts, column.stops), *columns[field + 1 :]]
        return frames(packer, its_kind, numbers, columns, *rest)

    monkeypatch.setattr(Packer, "frames", spoiled)
    # The pages are made from the data, and would be the first to find some of these.
    monkeypatch.setattr("wholinks_build.output.assembly.pages_of", lambda *_: {})
    assert "unsound" in str(verify(site_of(LINKS, tmp_path, level="host")))
