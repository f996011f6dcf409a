"""What an open index answers about the whole graph: matrices, walks, subgraphs and rankings."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
lazy import igraph
lazy import networkx
lazy from scipy.sparse import csr_array

from wholinks.errors import InputError
from wholinks.format.layout import Direction
from wholinks.wording import counted
from wholinks_build import ranking
from wholinks_build.csr.files import Csr
from wholinks_build.live.hosts import Host, Hosts
from wholinks_build.live.links import require_direction
from wholinks_build.live.lookups import Questions
from wholinks_build.live.neighbourhood import links_among
from wholinks_build.ranking import spectral
from wholinks_build.ranking.result import DEFAULT_STOP, Scores, Stop, Vector
from wholinks_build.ranking.sweeps import BlockedGraph, open_graph
from wholinks_build.work.arrays import Ids, Offsets
from wholinks_build.work.workers import start_workers

TOLERANCE, MAX_ROUNDS = DEFAULT_STOP.tolerance, DEFAULT_STOP.max_rounds
_LARGEST_INT32 = np.iinfo(np.int32).max
_EXACT_COUNTS = 2**53


class NotConvergedWarning(RuntimeWarning):
    """A ranking ran out of rounds. Its scores are those of the last one."""


class Analysis(Questions):
    _memory: int | None
    _jobs: int | None
    _scratch: Path

    def matrix(self, transpose: bool = False, dtype: DTypeLike = np.float64) -> csr_array[Any]:
        """The adjacency matrix: row `i` has a 1 for each host that `i` links to, or with `transpose` each linker.

        Below 2**31 links its `indices` are the mapped file, read-only. Only the ones and the offsets take memory.
        """
        csr = self._whole("in" if transpose else "out")
        with self._graph(csr) as graph:
            ones = graph.zeros(len(csr.ids), np.dtype(dtype).type)
        ones.fill(1)
        return _sparse(csr, ones)

    def transition_matrix(self) -> csr_array[np.float64]:
        """The chance of a step from the row's host to the column's. A host that links nowhere has an empty row."""
        csr = self._whole("out")
        with self._graph(csr) as graph:
            rows, chances = graph.outbound, graph.zeros(len(csr.ids), np.float64)
        for block in rows.blocks:
            degrees = rows.degrees(block)
            first, last = csr.offsets[[block.start, block.stop]]
            chances[first:last] = np.repeat(1 / np.maximum(degrees, 1), degrees)
        return _sparse(csr, chances)

    def walks(self, steps: int, start: Host | Hosts | None = None, direction: Direction = "out") -> Offsets:
        """By id: the number of walks of exactly `steps` links that lead there from `start` (by default, any host).

        With `direction="in"` links are walked backwards, which counts the walks from each host to `start`.
        """
        if steps < 0:
            raise InputError(f"A walk has at least 0 steps, not {steps}.")
        with self._graph() as graph:
            rows = graph.inbound if require_direction(direction) == "out" else graph.outbound
            counts, following = graph.zeros(graph.hosts, np.float64), graph.zeros(graph.hosts, np.float64)
            if start is None:
                counts.fill(1)
            else:
                counts[self._one_or_more(start)] = 1
            for step in range(steps):
                if not graph.fill(rows, following, partial(rows.sums, values=counts)):
                    return following.view(np.int64)
                counts, following = following, counts
                if counts.max() >= _EXACT_COUNTS:
                    raise InputError(
                        f"Counts of walks are exact below 2**53, which here allows {counted(step, 'step')}."
                    )
            whole_numbers = following.view(np.int64)
            whole_numbers[:] = counts
            return whole_numbers

    def to_networkx(self, hosts: Hosts | None = None) -> networkx.DiGraph[str]:
        """Those hosts, by name, and the links among them. NetworkX must be installed."""
        names, links = self._subgraph(hosts)
        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from(names)
        graph.add_edges_from((names[source], names[target]) for source, target in links.tolist())
        return graph

    def to_igraph(self, hosts: Hosts | None = None) -> igraph.Graph:
        """Those hosts in id order, each with its `name`, and the links among them. igraph must be installed."""
        names, links = self._subgraph(hosts)
        return igraph.Graph(len(names), links.tolist(), directed=True, vertex_attrs={"name": names})

    @property
    def ranks(self) -> Ids:
        """By id: the rank stored in the files, from 1. Unsaved changes do not move it, and new hosts have none."""
        return self._state.files.ranks

    def top(self, count: int = 10, scores: Scores | Vector | None = None) -> list[str]:
        """The names of the best hosts by those scores, with ties in id order, or else by the stored ranking."""
        if count < 0:
            raise InputError(f"The count must be at least 0, not {count}.")
        if scores is None:
            self._state.verify()
            return self.names_of(self._state.files.order[:count])
        values = np.asarray(scores)
        if values.shape != (self.host_count,):
            given = f"{counted(values.size, 'score')} for {counted(self.host_count, 'host')}"
            raise InputError(f"Got {given}. Compute them again.")
        if not (count := min(count, len(values))):
            return []
        best = np.flatnonzero(values >= np.partition(values, -count)[-count])
        return self.names_of(best[np.argsort(-values[best].astype(np.float64), kind="stable")[:count]])

    def scores(self, name: str) -> Scores:
        """Any ranking of `--rank-by`, with its defaults."""
        with self._graph() as graph:
            return _warned(ranking.named(name)(graph))

    def pagerank(
        self,
        damping: float = 0.85,
        personalise: Host | Hosts | Mapping[Any, float] | None = None,
        tolerance: float = TOLERANCE,
        max_rounds: int = MAX_ROUNDS,
    ) -> Scores:
        """Sums to 1. `personalise` gives the hosts that jumps land on, alike or as a mapping to weights."""
        with self._graph() as graph:
            jumps = None if personalise is None else self._jumps(graph, personalise)
            return _warned(ranking.pagerank(graph, damping, jumps, Stop(tolerance, max_rounds)))

    def katz(self, factor: float | None = None, tolerance: float = TOLERANCE, max_rounds: int = MAX_ROUNDS) -> Scores:
        """Of length 1. The factor must be below 1 over the largest eigenvalue; by default it is about half that."""
        with self._graph() as graph:
            return _warned(spectral.katz(graph, factor, Stop(tolerance, max_rounds)))

    def eigenvector(self, tolerance: float = TOLERANCE, max_rounds: int = MAX_ROUNDS) -> Scores:
        """Of length 1. A host scores by its linkers."""
        with self._graph() as graph:
            return _warned(spectral.eigenvector(graph, Stop(tolerance, max_rounds)))

    def hits(self, tolerance: float = TOLERANCE, max_rounds: int = MAX_ROUNDS) -> tuple[Scores, Scores]:
        """Hub and authority scores. Each sum to 1."""
        with self._graph() as graph:
            hubs, authorities = spectral.hits(graph, Stop(tolerance, max_rounds))
            return hubs, _warned(authorities)

    def harmonic(self, samples: int | None = None) -> Scores:
        """Exact on a small graph or with enough `samples`. Otherwise estimated, and labelled so."""
        with self._graph() as graph:
            return ranking.harmonic(graph, samples)

    def _whole(self, direction: Direction) -> Csr:
        self._state.verify()
        return self._state.links.whole(direction, self.host_count, self._scratch)

    @contextmanager
    def _graph(self, only: Csr | None = None) -> Iterator[BlockedGraph]:
        """With `only`, that direction stands for both, so that the other need not be merged."""
        with (
            start_workers(self._memory, self._jobs) as workers,
            open_graph(only or self._whole("out"), only or self._whole("in"), workers, self._scratch) as graph,
        ):
            yield graph

    def _one_or_more(self, hosts: Host | Hosts) -> Ids:
        return self.ids_of([hosts] if isinstance(hosts, str | int | np.integer) else hosts)

    def _subgraph(self, hosts: Hosts | None) -> tuple[list[str], Offsets]:
        ids = np.unique(self._these_or_all(hosts))
        return self.names_of(ids), links_among(self._state.links, ids)

    def _jumps(self, graph: BlockedGraph, personalise: Host | Hosts | Mapping[Any, float]) -> Vector:
        ids = self._one_or_more(personalise)
        weights = np.array(list(personalise.values()), float) if isinstance(personalise, Mapping) else np.ones(len(ids))
        if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise InputError("To personalise, give at least one host with a weight above 0, and no negative weight.")
        jumps = graph.zeros(graph.hosts, np.float64)
        np.add.at(jumps, ids, weights / weights.sum())
        return jumps


def _warned(scores: Scores) -> Scores:
    if not scores.converged:
        warnings.warn(f"{scores.label}: these are the scores of the last round.", NotConvergedWarning, stacklevel=3)
    return scores


def _sparse(csr: Csr, values: NDArray[Any]) -> csr_array[Any]:
    # SciPy wants one signed type for both. Its constructor would copy a view of a file, so the parts are set after.
    narrow = max(csr.hosts, len(csr.ids)) <= _LARGEST_INT32
    matrix: Any = csr_array((csr.hosts, csr.hosts), dtype=values.dtype)
    matrix.indptr = csr.offsets.astype(np.int32 if narrow else np.int64)
    matrix.indices = csr.ids.view(np.int32) if narrow else csr.ids.astype(np.int64)
    matrix.data = values
    matrix.has_canonical_format = True
    return matrix  # type: ignore[no-any-return]
