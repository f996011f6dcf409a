"""Keeps some of an index's hosts: the best, those around some sites, or all but those to be withheld."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wholinks.names import is_under, reverse
from wholinks.provenance import Cut, has_all_links
from wholinks_build.csr.files import Csr, IndexFiles
from wholinks_build.csr.name_table import NameTable
from wholinks_build.derive.unchanged import LINKS_A_TASK
from wholinks_build.indexing.numbering import NO_HOST
from wholinks_build.indexing.raw import Part, RawGraph
from wholinks_build.work.arrays import Bytes, Ids, mapped, spans, zeros_within
from wholinks_build.work.workers import Workers

_STEP = 1 << 18
# Each visitor loads the manifest. Without the record, answers are only less often known to be exact.
_MOST_RECORDED_SITES = 10_000


def ids_of_site(names: NameTable, host: str) -> list[range]:
    """The host itself and all under it."""
    itself = names.find(key := reverse(host))
    return [ids for ids in (range(0) if itself is None else range(itself, itself + 1), names.under(key)) if ids]


def ids_within(names: NameTable, sites: Sequence[str]) -> list[range]:
    """The hosts that the sites hold together, ascending and each once."""
    found: list[range] = []
    for ids in sorted((ids for site in sites for ids in ids_of_site(names, site)), key=lambda ids: ids.start):
        if rest := range(max(ids.start, found[-1].stop if found else 0), ids.stop):
            found.append(rest)
    return found


def top(index: IndexFiles, count: int, workers: Workers, folder: Path) -> RawGraph:
    kept = zeros_within(workers.task_memory, folder, len(index.names), np.uint8)
    for start, stop in spans(len(kept), _STEP):
        kept[start:stop] = index.ranks[start:stop] <= count
    return _subgraph(index, kept, _cut(index, "top"), folder)


def around(index: IndexFiles, sites: Sequence[str], workers: Workers, folder: Path) -> RawGraph:
    kept = zeros_within(workers.task_memory, folder, len(index.names), np.uint8)
    listed = ids_within(index.names, sites)
    # A graph needs a host. Where it has none of the sites, its first is kept, without links.
    kept[0] = not listed
    for ids in listed:
        kept[ids.start : ids.stop] = 1
        for lists in (index.outbound, index.inbound):
            first, last = int(lists.offsets[ids.start]), int(lists.offsets[ids.stop])
            for start, stop in spans(last - first, _STEP):
                kept[lists.ids[first + start : first + stop]] = 1
    cut, earlier = _cut(index, "around"), index.facts.get("cut")
    whole_sites = [site for site in sites if earlier is None or is_under(site, tuple(earlier.get("sites", ())))]
    return _subgraph(index, kept, with_sites(cut, whole_sites), folder)


def with_sites(cut: Cut, sites: Sequence[str]) -> Cut:
    return {**cut, "sites": sorted(set(sites))} if len(sites) <= _MOST_RECORDED_SITES else cut


def links_among_neighbours(index: IndexFiles, sites: Sequence[str]) -> int:
    """How many of its links have neither end in the sites."""
    listed, own = np.zeros(len(index.names), np.bool_), 0
    ranges = ids_within(index.names, sites)
    for ids in ranges:
        listed[ids.start : ids.stop] = True
    for ids in ranges:
        own += int(index.outbound.offsets[ids.stop] - index.outbound.offsets[ids.start])
        linkers = index.inbound.ids[index.inbound.offsets[ids.start] : index.inbound.offsets[ids.stop]]
        own += sum(int(np.count_nonzero(~listed[linkers[start:stop]])) for start, stop in spans(len(linkers), _STEP))
    return index.facts["links"] - own


def without(index: IndexFiles, withheld: Sequence[range], workers: Workers, folder: Path) -> RawGraph:
    kept = zeros_within(workers.task_memory, folder, len(index.names), np.uint8)
    kept[:] = 1
    for ids in withheld:
        kept[ids.start : ids.stop] = 0
    if index.whole is not None:
        index = replace(index, whole=_whole_without(index, index.whole, withheld))
    return _subgraph(index, kept, index.facts.get("cut"), folder)


def _whole_without(index: IndexFiles, whole: Ids, withheld: Sequence[range]) -> Ids:
    """A withheld link must not count as one that the cut left out."""
    whole = whole.copy()
    for ids in withheld:
        for lists, degrees in ((index.outbound, whole[:, 1]), (index.inbound, whole[:, 2])):
            np.subtract.at(degrees, lists.ids[lists.offsets[ids.start] : lists.offsets[ids.stop]], 1)
    return whole


def _cut(index: IndexFiles, kind: str) -> Cut:
    facts = index.facts
    earlier = facts.get("cut") or {"kind": "top", "hosts": facts["hosts"], "links": facts["links"]}
    # Only `top` promises that no better host is lacking.
    if kind == earlier["kind"] == "top":
        return {"kind": "top", "hosts": earlier["hosts"], "links": earlier["links"]}
    cut: Cut = {"kind": "around", "hosts": earlier["hosts"], "links": earlier["links"]}
    if has_all_links(facts.get("cut")):
        cut["all_links"] = True
    return {**cut, "sites": []} if kind == "top" else cut


@dataclass(frozen=True)
class _KeptLinks:
    index: Path
    numbers: Path
    first: int
    last: int

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        numbers = mapped(self.numbers, np.uint32)
        outbound = Csr.open(self.index, "out")
        for start, stop in spans(self.last - self.first, size):
            sources, targets = outbound.pairs(self.first + start, self.first + stop)
            sources = numbers[sources]
            sources, targets = sources[sources != NO_HOST], numbers[targets[sources != NO_HOST]]
            yield sources[targets != NO_HOST], targets[targets != NO_HOST]


def _subgraph(index: IndexFiles, kept: Bytes, cut: Cut | None, folder: Path) -> RawGraph:
    """The kept hosts, with every link among them."""
    stems, count = [], 0
    with (
        (folder / "numbers").open("wb") as numbers_file,
        (folder / "ranks").open("wb") as ranks,
        (folder / "whole").open("wb") as whole,
        (folder / "captured").open("wb") as captured,
    ):
        for start, stop in spans(len(kept), 4 * _STEP):
            ids = np.flatnonzero(kept[start:stop]) + start
            numbers = np.full(stop - start, NO_HOST, np.uint32)
            numbers[ids - start] = fresh = np.arange(count, count + len(ids), dtype=np.uint32)
            count += len(ids)
            numbers_file.write(numbers.data)
            stems.append(index.names.take(ids).save(folder / str(start)))
            ranks.write(index.ranks[ids].data)
            if cut:
                whole.write(index.in_the_whole(ids).tobytes())
            if index.uncaptured is not None:
                captured.write(fresh[index.uncaptured[ids] == 0].data)
    links = tuple(
        _KeptLinks(index.folder, folder / "numbers", *span) for span in spans(index.facts["links"], LINKS_A_TASK)
    )
    part = Part(
        tuple(stems),
        links,
        None if index.uncaptured is None else folder / "captured",
        folder / "ranks",
        folder / "whole",
    )
    return RawGraph([part], index.facts["provenance"], level=index.facts["level"], ranking=index.ranking, cut=cut)
