from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parsers import TARGETS, seeds

FINDINGS = Path(__file__).parents[1] / "fixtures" / "findings"


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_and_what_fuzzing_found(name):
    for data in [*seeds(TARGETS[name]), *(path.read_bytes() for path in FINDINGS.glob(f"{name}-*"))]:
        TARGETS[name](data)


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=200)
@given(st.data())
def test_changed_bytes_give_an_answer_or_our_own_error(name, data):
    changed = bytearray(data.draw(st.sampled_from(seeds(TARGETS[name]))))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(changed) - 1))
        changed[at : at + data.draw(st.integers(0, 1))] = data.draw(st.binary(min_size=1, max_size=1))
    TARGETS[name](bytes(changed))
