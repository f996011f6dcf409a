"""From one index to the graphs of a release: withhold, fold to domains, and cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wholinks.errors import InputError
from wholinks.names import is_under
from wholinks.provenance import LEVELS, Level
from wholinks.suffixes import domain_of, site_of
from wholinks_build.csr.files import Facts, IndexFiles, write_facts
from wholinks_build.derive import cutting
from wholinks_build.derive.folding import fold
from wholinks_build.derive.withheld import Withheld
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers

Indexes = dict[Level, IndexFiles]
_Derive = Callable[..., IndexFiles]


class NothingLeftError(InputError):
    def __init__(self) -> None:
        super().__init__("--drop would take every host out, and a site or an index needs some. Check the list.")


class NothingAroundError(InputError):
    pass


@dataclass
class Shaping:
    """What the options ask to be done to a graph."""

    level: str | None = None
    top: int | None = None
    around: Sequence[str] = ()
    withheld: Withheld | None = None
    is_watched: bool = False
    """The sites of `around` get their reports, so the graph need not have any of them yet."""
    notes: list[str] = field(default_factory=list)
    among_neighbours: dict[Level, int] = field(default_factory=dict)
    """The links that `around` kept for maps alone, in the first release that it cut."""
    is_cut: bool = False
    """The source was withheld from and cut while it was read."""

    @property
    def key(self) -> object:
        """All that its results depend on."""
        return self.level, self.top, self.around, self.withheld and self.withheld.sites

    def levels(self, available: Level) -> list[Level]:
        if available == "domain" and self.level in ("host", "both"):
            raise InputError(f"The source has only domains, so it cannot give --level {self.level}. Leave that out.")
        return [level for level in LEVELS[LEVELS.index(available) :] if self.level in (None, "both", level)]

    def needs_only(self, first: IndexFiles) -> bool:
        """Whether `apply` would make no use of a domain graph that came with this one."""
        if not self.withheld:
            return self.level == "host"
        return "cut" not in first.facts and any(cutting.ids_of_site(first.names, site) for site in self.withheld.sites)

    def apply(self, indexes: Indexes, rules: list[str], stages: Stages, workers: Workers) -> list[IndexFiles]:
        """`indexes` has the graph that was read, and its domain graph too where the source brought one."""

        def derive(name: str, reshape: Callable[[Path], RawGraph], rank_by: str | None = None) -> IndexFiles:
            return make_index(stages.run(f"{name}-source", reshape), stages.within(name), workers, rank_by)

        wanted = self.levels(next(iter(indexes)))
        if self.withheld:
            indexes = self._withhold(self.withheld, indexes, workers, derive)
        if "domain" in wanted and "domain" not in indexes:
            hosts = indexes["host"]
            if "cut" not in hosts.facts:
                # Ranks that came with the source cannot be worked out again, so domains take those of their hosts.
                inherit = hosts.ranking.came_with_source
                rank_by = None if inherit else hosts.ranking.kind
                indexes["domain"] = derive("domain", partial(fold, hosts, rules, inherit, workers), rank_by)
            elif self.level:
                raise InputError(
                    "A cut graph cannot be folded into domains: their counts would be wrong. Give --level host."
                )
            else:
                wanted.remove("domain")
        graphs = [self._cut(indexes[level], rules, level == wanted[0], workers, derive) for level in wanted]
        return [_marked(index, self.withheld) for index in graphs] if self.withheld else graphs

    def _cut(self, index: IndexFiles, rules: list[str], report: bool, workers: Workers, derive: _Derive) -> IndexFiles:
        stage = f"{index.facts['level']}-cut"
        if self.around:
            sites = self.sites(index.facts["level"], rules)
            unknown = self.unknown(sites, lambda site: bool(cutting.ids_of_site(index.names, site)))
            if self.withheld:
                unknown = [host for host in unknown if not is_under(host, tuple(self.withheld.sites))]
            if unknown and report:
                self.notes.append(f"Not in the graph, though given to --around: {', '.join(unknown)}.")
            cut = index if self.is_cut else derive(stage, partial(cutting.around, index, sites, workers))
            self.among_neighbours.setdefault(cut.facts["level"], cutting.links_among_neighbours(cut, sites))
            return cut
        if self.top and self.top < len(index.names):
            return derive(stage, partial(cutting.top, index, self.top, workers))
        return index

    def _withhold(self, withheld: Withheld, indexes: Indexes, workers: Workers, derive: _Derive) -> Indexes:
        kept: Indexes = {}
        for level, index in indexes.items():
            withheld.found.update(site for site in withheld.sites if cutting.ids_of_site(index.names, site))
            ids = cutting.ids_within(index.names, withheld.sites)
            count = sum(map(len, ids))
            if count == len(index.names):
                raise NothingLeftError
            kept[level] = derive(f"{level}-kept", partial(cutting.without, index, ids, workers)) if count else index
            if count:
                self.notes.append(withheld_note(level, count))
                if level == "host" and "cut" not in index.facts:
                    # Domains are folded again from what is left, so that a subdomain's links go too.
                    break
        return kept

    def sites(self, level: Level, rules: list[str]) -> list[str]:
        """The site of each host of `around`. At the domain level any host means its domain."""
        known = frozenset(rules)
        return [(domain_of(host, known) or host) if level == "domain" else site_of(host, known) for host in self.around]

    def unknown(self, sites: list[str], is_in_graph: Callable[[str], bool]) -> list[str]:
        """The hosts of `around` whose sites the graph lacks. It must have some, unless they are watched."""
        unknown = [host for host, site in zip(self.around, sites, strict=True) if not is_in_graph(site)]
        if len(unknown) == len(sites) and not self.is_watched:
            raise NothingAroundError(f"None of the sites given to --around is in the graph: {', '.join(unknown[:10])}.")
        return unknown


def withheld_note(level: Level, count: int) -> str:
    return f"Withheld {level}s, with those under the listed ones: {count:,}."


def _marked(index: IndexFiles, withheld: Withheld) -> IndexFiles:
    facts: Facts = {**index.facts, "provenance": {**index.facts["provenance"], "withholds": True}}
    if "cut" in facts:
        facts["cut"] = withheld.out_of(facts["cut"])
    write_facts(index.folder, facts)
    return IndexFiles.open(index.folder)
