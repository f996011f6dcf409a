from collections import defaultdict
from functools import partial, reduce
from operator import or_

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wholinks import InputError
from wholinks_build.work.records import EITHER, LARGEST, LEAST, MOST, SUM, Shape, in_order, sort_records
from wholinks_build.work.workers import Workers, start_workers

KEYS = st.sampled_from([0, 1, 2, 1 << 20, LARGEST - 1, LARGEST])
RECORDS = st.lists(st.tuples(*[KEYS] * 4, *[st.integers(0, 99)] * 4), max_size=40)


@given(st.lists(RECORDS, max_size=4), st.integers(1, 200))
def test_records_are_sorted_and_merged_as_a_dict_does_it(tmp_path_factory, pieces, size):
    groups = defaultdict(list)
    for record in (record for piece in pieces for record in piece):
        groups[record[:4]].append(record[4:])
    rules = min, max, sum, partial(reduce, or_)
    expected = [
        [*key, *(rule(values) for rule, values in zip(rules, zip(*groups[key], strict=True), strict=True))]
        for key in sorted(groups)
    ]
    sources = [np.array(piece, np.uint32).reshape(-1, 8).copy for piece in pieces]
    with start_workers() as workers, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workers, "items_a_task", lambda *_: size)
        patch.setattr("wholinks_build.work.records._SAMPLES_A_RANGE", 2)
        file = sort_records(sources, Shape(4, (LEAST, MOST, SUM, EITHER)), workers, tmp_path_factory.mktemp("r") / "r")
    assert file.open().tolist() == expected


def test_a_sum_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="limit"):
        in_order(np.array([[1, LARGEST], [1, 1]], np.uint32), Shape(1, (SUM,)))
