"""The graph that is being exported, as every format reads it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wholinks.graph.graph import Graph
from wholinks.reader import SiteReader
from wholinks.wording import counted
from wholinks_build.sources.built.cards import Cards, every_card
from wholinks_build.sources.built.fields import Lines
from wholinks_build.sources.built.links import Batch, Links, every_batch
from wholinks_build.work.progress import progress
from wholinks_build.work.threads import in_threads

SPARE_BYTES = 32
"""After the last stored name, so that any name can be copied in blocks of this size."""


@dataclass(frozen=True)
class Source:
    site: SiteReader
    graph: Graph
    only_hosts: bool = False
    scratch: Path | None = None

    def hosts(self) -> Iterator[Cards]:
        """Best first."""
        with progress("Reading the names", self.graph.hosts) as bar:
            for cards in every_card(self.site, self.graph):
                yield cards
                bar.update(len(cards.positions))

    def links[Part](self, convert: Callable[[Links], Part]) -> Iterator[Part]:
        """Sources come in the order of their reversed names, and each one's targets best first."""

        def converted(batch: Batch) -> tuple[Part, int]:
            links = batch()
            return convert(links), len(links.owners)

        with progress("Writing the links", self.graph.entry["links"]) as bar:
            for part, links in in_threads(converted, every_batch(self.site, self.graph)):
                yield part
                bar.update(links)

    def store(self, names: Iterable[Lines]) -> Lines:
        """The names end to end, in nameless files that are mapped and so take no memory."""
        with tempfile.TemporaryFile(dir=self.scratch) as text, tempfile.TemporaryFile(dir=self.scratch) as starts:
            starts.write(bytes(8))
            for lines in names:
                starts.write((lines.starts[1:] + text.tell()).data)
                text.write(lines.text.data)
            text.write(bytes(SPARE_BYTES))
            text.flush()
            starts.flush()
            return Lines(np.asarray(np.memmap(text, np.uint8, "r")), np.asarray(np.memmap(starts, np.int64, "r")))

    @property
    def notes(self) -> list[str]:
        graph = self.graph
        if not (cut := graph.cut):
            return []
        return [
            f"The site is a cut (--{cut['kind']}) of a graph of {counted(cut['hosts'], graph.level)} and "
            f"{counted(cut['links'], 'link')}. The export has only what the site kept, "
            "and any ranks and degrees in it are "
            "those of the whole graph."
        ]
