from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parsers import TARGETS, seeds

# Hostile inputs, made by hand or found by fuzzing. Each file's name begins with its target's.
FINDINGS = sorted((Path(__file__).parents[1] / "fixtures" / "findings").iterdir())


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds(name):
    for data in seeds(TARGETS[name]):
        TARGETS[name](data)


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.name)
def test_a_finding_gives_an_answer_or_our_own_error(path):
    TARGETS[path.name.partition("-")[0]](path.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=200)
@given(st.data())
def test_changed_bytes_give_an_answer_or_our_own_error(name, data):
    changed = bytearray(data.draw(st.sampled_from(seeds(TARGETS[name]))))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(changed) - 1))
        changed[at : at + data.draw(st.integers(0, 1))] = data.draw(st.binary(min_size=1, max_size=1))
    TARGETS[name](bytes(changed))
