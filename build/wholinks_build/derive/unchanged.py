"""An index as a source, as it is."""

from pathlib import Path

import numpy as np

from wholinks_build.csr.files import CsrLinks, IndexFiles
from wholinks_build.indexing.raw import Links, Part, RawGraph
from wholinks_build.work.arrays import save, spans

LINKS_A_TASK = 1 << 23


def links_of(index: IndexFiles) -> tuple[Links, ...]:
    return tuple(CsrLinks(index.folder, *span) for span in spans(index.facts["links"], LINKS_A_TASK))


def captured_of(index: IndexFiles, folder: Path) -> Path | None:
    if index.uncaptured is None:
        return None
    save(folder / "captured", np.flatnonzero(index.uncaptured == 0).astype(np.uint32))
    return folder / "captured"


def as_source(index: IndexFiles, folder: Path) -> RawGraph:
    facts, whole = index.facts, None if index.whole is None else index.folder / "whole.dat"
    part = Part(
        (index.folder / "names",), links_of(index), captured_of(index, folder), index.folder / "rank.dat", whole
    )
    return RawGraph(
        [part],
        facts["provenance"],
        facts["links"],
        level=facts["level"],
        ranking=index.ranking,
        cut=facts.get("cut"),
    )
