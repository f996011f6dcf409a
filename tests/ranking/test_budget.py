"""Scores are the same to the last bit under any threads and memory, and vectors stay within the budget."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pytest

from support.matrices import matrix_of, power_law_matrix, save_links
from wholinks_build.ranking import RANKINGS, scores, sweeps
from wholinks_build.work.workers import Workers


def threads(jobs, memory):
    return Workers(ThreadPoolExecutor(jobs), jobs, memory // jobs)


@pytest.mark.parametrize("name", RANKINGS)
def test_scores_do_not_depend_on_the_workers(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sweeps, "BLOCK_HOSTS", 900)
    monkeypatch.setattr(sweeps, "BLOCK_LINKS", 4000)
    save_links(power_law_matrix(4000, 40_000), tmp_path)
    cluster = Workers(Executor(), 64, 10**9)
    first, *others = (scores(name, tmp_path, each, tmp_path) for each in (threads(1, 1), threads(3, 10**9), cluster))
    assert first.label == name
    assert all(other.values.tobytes() == first.values.tobytes() for other in others)
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize("name", RANKINGS)
def test_vectors_larger_than_the_budget_stay_out_of_memory(name, tmp_path):
    hosts, budget = 1_200_000, 6_000_000
    # Each host links to host 0, which links to host 1.
    save_links(matrix_of(4, [0, 1, 2, 3], [1, 0, 0, 0]), tmp_path)
    scores(name, tmp_path, threads(1, budget), tmp_path)
    save_links(matrix_of(hosts, range(hosts), np.arange(hosts) == 0), tmp_path)
    tracemalloc.start()
    try:
        ranked = scores(name, tmp_path, threads(1, budget), tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= budget < ranked.values.nbytes
    assert ranked.converged
    assert ranked.values[0] == pytest.approx(ranked.values.max())


def test_importing_rankings_and_the_library_does_not_load_scipy_sparse():
    code = "import sys, wholinks_build.live; assert 'scipy.sparse' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
