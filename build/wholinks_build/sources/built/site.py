"""One graph of a site or a snapshot as a source, with its ranks, its cut and its provenance."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wholinks.errors import DataError
from wholinks.graph.graph import Graph
from wholinks.graph.scan import every_block
from wholinks.rankings import Ranking
from wholinks.reader import SiteReader
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.ordering import write_inverse
from wholinks_build.indexing.raw import PairFile, Part, RawGraph
from wholinks_build.sources.built.links import every_link, numbers_of
from wholinks_build.work.arrays import Ids, mapped
from wholinks_build.work.progress import progress
from wholinks_build.work.workers import Workers


@dataclass(frozen=True)
class _SiteLinks:
    """A site names both ends of a link by their positions in rank order."""

    pairs: PairFile
    order: Path

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        order = mapped(self.order, np.uint32)
        return ((order[sources], order[targets]) for sources, targets in self.pairs.batches(size))


def read_site(site: SiteReader, reader: Graph, workers: Workers, folder: Path) -> RawGraph:
    entry, stems, hosts = reader.entry, [], 0
    with ExitStack() as stack:
        ranks, whole, captured, pairs = (
            stack.enter_context((folder / name).open("wb")) for name in ("ranks", "whole", "captured", "pairs")
        )
        bar = stack.enter_context(progress("Reading the site", entry["hosts"] + entry["links"]))
        for blocks in site.each(every_block(reader, [])):
            stems.append(NameTable.of(key for block in blocks for key in block.names.keys).save(folder / str(hosts)))
            for block in blocks:
                names = block.names
                ids, positions = np.arange(hosts, hosts + len(names.keys), dtype=np.uint32), numbers_of(names.positions)
                degrees = [numbers_of(names.counts[side]) + numbers_of(names.missing[side]) for side in names.counts]
                ranks.write(positions.astype(np.uint32).data)
                whole.write(
                    np.column_stack([positions + 1 + numbers_of(names.skipped_ranks), *degrees]).astype(np.uint32).data
                )
                captured.write(ids[numbers_of(names.uncaptured) == 0].data)
                hosts += len(ids)
                bar.update(len(ids))
        for sources, targets in every_link(site, reader):
            pairs.write(np.column_stack([sources, targets]).astype(np.uint32).data)
            bar.update(len(sources))
    if hosts != entry["hosts"] or (folder / "pairs").stat().st_size != 8 * entry["links"]:
        raise DataError(f"{site.location} is damaged: its hosts or links are not as many as its manifest says.")
    write_inverse(mapped(folder / "ranks", np.uint32), 0, folder / "order", 0, workers)
    all_captured = (folder / "captured").stat().st_size == 4 * hosts
    links = _SiteLinks(PairFile(folder / "pairs"), folder / "order")
    part = Part(
        tuple(stems), (links,), None if all_captured else folder / "captured", folder / "ranks", folder / "whole"
    )
    return RawGraph(
        [part],
        reader.release["provenance"],
        entry["links"],
        level=entry["level"],
        ranking=Ranking.labelled(entry["ranking"]),
        cut=entry.get("cut"),
    )
