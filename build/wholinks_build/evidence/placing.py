"""Where the hosts that backlinks name lie in a graph of either level."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholinks_build.csr.files import IndexFiles
from wholinks_build.csr.name_sort import search
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.folding import domains_of, suffix_ranges
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.work.arrays import Ids, Offsets, frozen, mapped, spans
from wholinks_build.work.kernel import kernel

_HOSTS_A_STEP = 1 << 17


@dataclass(frozen=True)
class Placing:
    graph: IndexFiles
    path: Path

    @classmethod
    def of(cls, hosts: NameTable, graph: IndexFiles, rules: list[str], folder: Path) -> Placing:
        """`hosts` are sorted."""
        level = graph.facts["level"]
        ranges = suffix_ranges(hosts, rules) if level == "domain" else None
        with (folder / f"{level}-ids").open("wb") as file:
            for start, stop in spans(len(hosts), _HOSTS_A_STEP):
                names = hosts.slice(start, stop)
                if ranges is not None:
                    names = domains_of(names, ranges - np.array([start, start, 0]))
                places, found = search(graph.names, names)
                file.write(np.where(found, places, NO_HOST).astype(np.uint32).data)
        return cls(graph, folder / f"{level}-ids")

    def ids(self) -> Ids:
        """For each host, its id or that of its domain, or `NO_HOST`."""
        return mapped(self.path, np.uint32)

    def links(self, linkers: Ids, targets: Ids) -> tuple[Ids, Ids, NDArray[np.bool_]]:
        """The ids of both ends of each pair of hosts, and whether the graph has that link."""
        ids, outbound = self.ids(), self.graph.outbound
        linkers, targets, found = ids[linkers], ids[targets], np.zeros(len(linkers), np.bool_)
        _find_links(frozen(outbound.offsets), frozen(outbound.ids), linkers, targets, found)
        return linkers, targets, found


@kernel
def _find_links(offsets: Offsets, ids: Ids, linkers: Ids, targets: Ids, found: NDArray[np.bool_]) -> None:
    for pair in range(len(found)):
        linker, target = linkers[pair], targets[pair]
        if pair and linker == linkers[pair - 1] and target == targets[pair - 1]:
            found[pair] = found[pair - 1]
        elif linker != NO_HOST:
            neighbours = ids[offsets[linker] : offsets[linker + 1]]
            place = np.searchsorted(neighbours, target)
            found[pair] = place < len(neighbours) and neighbours[place] == target
