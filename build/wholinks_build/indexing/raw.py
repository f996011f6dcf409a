"""What every kind of source is read into, and an index is made from. All of it can be pickled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from wholinks.provenance import Cut, Level, Provenance
from wholinks.rankings import Ranking
from wholinks_build.work.arrays import Ids, mapped, spans

UNRATED = ""
DATED_ROW = 5


class Links(Protocol):
    """Links between numbered names. One task reads them, so a large source brings several."""

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        """Sources and targets, at most `size` at a time, in any order. Repeats and self-links may be there."""


@dataclass(frozen=True)
class PairFile:
    """Links as a file of uint32: source, target, source, target..."""

    path: Path

    def batches(self, size: int) -> Iterator[tuple[Ids, Ids]]:
        pairs = mapped(self.path, np.uint32).reshape(-1, 2)
        for start, stop in spans(len(pairs), size):
            yield pairs[start:stop, 0], pairs[start:stop, 1]


@dataclass(frozen=True)
class Part:
    """Names, and links that refer to them by number. Parts need not agree on numbers."""

    names: tuple[Path, ...]
    """Stems of saved `NameTable`s, numbered straight through. The names follow the name rule and are
    reversed, in any order, with repeats. Each becomes a host; an empty one is left out with its links."""
    links: tuple[Links, ...]
    captured: Path | None = None
    """From web archives: a uint32 file of the numbers of the hosts whose pages were seen."""
    ranks: Path | None = None
    """A uint32 for each name, lower for a better host. With one part that has them, nothing is ranked anew."""
    whole: Path | None = None
    """Of a cut graph: each name's rank, in-degree and out-degree in the whole graph, as uint32."""
    ratings: Path | None = None
    """A uint32 for each name: 1 more than a backlink tool's rating of it in tenths, or 0."""
    rated_by: frozenset[str] = frozenset({UNRATED})
    """The rating that came with each source of its links, by its name in `wholinks.rankings`."""
    dated: Path | None = None
    """In the place of `links`, until dates have chosen among them. Each row is `DATED_ROW` int32: the source, the
    target, the source's rating, and the first and the last date. A host that is paired with itself has no link."""


@dataclass
class LeftOut:
    """Rows of one kind that gave no link. The example is shown to the person who builds, and never stored."""

    count: int = 0
    example: str = ""


@dataclass
class RawGraph:
    parts: list[Part]
    provenance: Provenance
    rows: int = 0
    """Every row read. Those that are neither a link of the index nor in `left_out` are repeats."""
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    """By the words of the summary: "within one host", "lost", "without a host"."""
    repeat_example: str = ""
    backlinks: list[Path] = field(default_factory=list)
    """With --evidence: the folders of the batches that `wholinks_build.evidence.batches` saved."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the summary."""
    level: Level = "host"
    ranking: Ranking = Ranking("")  # noqa: RUF009
    """What the part's `ranks` are, if it has them."""
    merged_rankings: list[Ranking] = field(default_factory=list)
    """Those of the sites and indexes that were merged into it."""
    cut: Cut | None = None
    check: Callable[[Path, list[int]], None] | None = None
    """Holds the index in a folder, and the rows that each of the `links` gave, to what the source claimed."""
    dates: list[str] = field(default_factory=list)
    """Among them are the earliest and the latest date of any row or capture."""
    captures: dict[str, list[str]] = field(default_factory=dict)
    """With --split-by: the first and the last day of capture in each period."""
    periods: dict[str, RawGraph | None] = field(default_factory=dict)
    """With --split-by, in the place of `parts`: the oldest first, and None for one without links."""
