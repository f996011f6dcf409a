"""How sources are to be read. The command line imports this, so it imports nothing heavy."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from wholinks.backlinks import LinkKind
from wholinks_build.sources.periods import Unit


@dataclass(frozen=True)
class SourceOptions:
    columns: tuple[str, ...] | None = None
    """The source and the target column, each by its name or by its number from 1. `target` may stand for the second."""
    names: Path | None = None
    """A table of ids and host names, for link lists that hold ids."""
    target: str | None = None
    """The host that every row of a list of linkers links to."""
    keep_lost: bool = False
    since: date | None = None
    until: date | None = None
    """The first and the last day whose captures and rows count."""
    split_by: Unit | None = None
    skip_damaged: bool = False
    evidence: bool = False
    """Keep each backlink's page, target URL, anchor, kind, `rel` and dates."""
    kinds: tuple[LinkKind, ...] | None = None
    """Those that count as links, in the order of `KINDS`. None is all, and those of no known kind too."""

    @property
    def chooses_links(self) -> bool:
        """Whether the same files can give other links than they do by default."""
        return bool(self.columns or self.target or self.keep_lost or self.kinds)

    @property
    def looks_back(self) -> bool:
        """Whether the graph is of some past time, when a link that is lost today was still there."""
        return bool(self.split_by or self.until)

    @property
    def date_option(self) -> str | None:
        """One that needs every row's date, if any is given."""
        given = {"--split-by": self.split_by, "--since": self.since, "--until": self.until}
        return next((option for option, value in given.items() if value), None)


@dataclass(frozen=True)
class Wanted:
    """What the build will make of its sources, and where. That decides which of a release's files are needed."""

    level: str | None = None
    rank_by: str | None = None
    mirror: str | None = None
    cache: Path | None = None
    on_a_cluster: bool = False
    only_a_cut: bool = False
    """Nothing is needed of the one source but what lies around some sites."""

    @property
    def both_levels(self) -> bool:
        return self.level in (None, "both")

    @property
    def given_ranks(self) -> bool:
        """Whether Common Crawl's own ranks will do."""
        return self.rank_by in (None, "harmonic")

    def streams(self, graph: str) -> bool:
        """Whether a release's graph of that level can be cut as it is read, if it has its ranks."""
        is_folded = graph == "host" and self.level != "host"
        return self.only_a_cut and self.given_ranks and not is_folded and not self.on_a_cluster


def names_common_crawl(sources: Iterable[str]) -> bool:
    return any(source.startswith("commoncrawl:") for source in sources)
