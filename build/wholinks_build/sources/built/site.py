"""One graph of a site or a snapshot as a source, with its ranks, its cut and its provenance."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wholinks.errors import DataError
from wholinks.graph.graph import Graph
from wholinks.rankings import Ranking
from wholinks.reader import SiteReader
from wholinks_build.csr.name_table import NameTable
from wholinks_build.indexing.ordering import write_inverse
from wholinks_build.indexing.raw import PairFile, Part, RawGraph
from wholinks_build.sources.built.blocks import Hosts, Run, every_run
from wholinks_build.sources.built.links import Batch, Lists
from wholinks_build.work.arrays import Ids, mapped
from wholinks_build.work.progress import progress
from wholinks_build.work.threads import in_threads
from wholinks_build.work.workers import Workers

_HOST_FILES = ("ranks", "whole", "captured")
_PAIR_FILES = 16
_FEWEST_PAIRS = 1 << 20


@dataclass(frozen=True)
class _SiteLinks:
    """A site names both ends of a link by their positions in rank order."""

    pairs: PairFile
    order: Path

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        order = mapped(self.order, np.uint32)
        return ((order.take(sources), order.take(targets)) for sources, targets in self.pairs.batches(size))


def read_site(site: SiteReader, reader: Graph, workers: Workers, folder: Path) -> RawGraph:
    entry, links = reader.entry, 0
    stems: list[Path] = []
    # Each file of pairs is sorted by a task of its own.
    pair_files = [folder / f"pairs-{number}" for number in range(min(_PAIR_FILES, 1 + entry["links"] // _FEWEST_PAIRS))]
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in pair_files]
        bar = stack.enter_context(progress("Reading the site", entry["links"]))
        batches = stack.enter_context(closing(_save_hosts(site, reader, workers, folder, stems)))
        for pairs in in_threads(lambda batch: np.column_stack(batch()), batches, workers.jobs):
            files[links * len(files) // max(entry["links"], links + 1)].write(pairs.data)
            links += len(pairs)
            bar.update(len(pairs))
    if links != entry["links"]:
        raise DataError(f"{site.location} is damaged: its links are not as many as its manifest says.")
    write_inverse(mapped(folder / "ranks", np.uint32), 0, folder / "order", 0, workers)
    all_captured = (folder / "captured").stat().st_size == 4 * reader.hosts
    sources = tuple(_SiteLinks(PairFile(path), folder / "order") for path in pair_files)
    part = Part(
        tuple(stems), sources, None if all_captured else folder / "captured", folder / "ranks", folder / "whole"
    )
    return RawGraph(
        [part],
        reader.release["provenance"],
        entry["links"],
        level=entry["level"],
        ranking=Ranking.labelled(entry["ranking"]),
        cut=entry.get("cut"),
    )


def _save_hosts(site: SiteReader, reader: Graph, workers: Workers, folder: Path, stems: list[Path]) -> Generator[Batch]:
    """Adds the tables of names to `stems`, and yields the links from the hosts that it has saved."""
    with ExitStack() as stack:
        ranks, whole, captured = (stack.enter_context((folder / name).open("wb")) for name in _HOST_FILES)
        for first_id, hosts, keys, lists in in_threads(_decode, every_run(site, reader, ["out"]), workers.jobs):
            stems.append(keys.save(folder / str(first_id)))
            ranks.write(hosts.positions.data)
            in_the_whole = hosts.positions + 1 + hosts.skipped_ranks, hosts.degrees("in"), hosts.degrees("out")
            whole.write(np.column_stack(in_the_whole).data)
            captured.write((first_id + np.flatnonzero(hosts.uncaptured == 0)).astype(np.uint32).data)
            yield from lists.batches()


def _decode(run: Run) -> tuple[int, Hosts, NameTable, Lists]:
    hosts = Hosts(run)
    return int(run.first_ids[0]), hosts, hosts.keys(), Lists(run, hosts, "out")
