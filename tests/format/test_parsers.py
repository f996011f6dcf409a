from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parsers import TARGETS, seeds

FINDINGS = sorted((Path(__file__).parents[1] / "fixtures" / "findings").glob("*-*"))


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda path: path.name)
def test_what_fuzzing_found(finding):
    TARGETS[finding.name.partition("-")[0]](finding.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=200)
@given(st.data())
def test_changed_bytes_give_an_answer_or_our_own_error(name, data):
    changed = bytearray(data.draw(st.sampled_from(seeds(TARGETS[name]))))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(changed) - 1))
        changed[at : at + data.draw(st.integers(0, 1))] = data.draw(st.binary(min_size=1, max_size=1))
    TARGETS[name](bytes(changed))
