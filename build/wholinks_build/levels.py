"""From one index to the graphs of a release: withhold, fold to domains, and cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wholinks.errors import InputError
from wholinks.provenance import LEVELS, Level
from wholinks.suffixes import domain_of, without_www
from wholinks_build import ranking
from wholinks_build.index.files import IndexFiles
from wholinks_build.index.pipeline import make_index
from wholinks_build.index.raw import RawGraph
from wholinks_build.options import BuildOptions
from wholinks_build.reshape import cutting
from wholinks_build.reshape.folding import fold
from wholinks_build.sources.host_list import read_host_list
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers


@dataclass
class Shaping:
    """What the options ask to be done to a graph."""

    level: str | None = None
    top: int | None = None
    around: Sequence[str] = ()
    drop: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, options: BuildOptions) -> "Shaping":
        if options.rank_by:
            ranking.named(options.rank_by)
        around, drop = (read_host_list(path) if path else () for path in (options.around, options.drop))
        return cls(options.level, options.top, around, drop)

    def levels(self, available: Level) -> list[Level]:
        if available == "domain" and self.level in ("host", "both"):
            raise InputError(f"The source has only domains, so it cannot give --level {self.level}. Leave that out.")
        return [level for level in LEVELS[LEVELS.index(available) :] if self.level in (None, "both", level)]

    def apply(
        self, indexes: dict[Level, IndexFiles], rules: list[str], stages: Stages, workers: Workers
    ) -> list[IndexFiles]:
        """`indexes` has the graph that was read, and its domain graph too where the source brought one."""

        def derive(name: str, reshape: Callable[[Path], RawGraph], rank_by: str | None = None) -> IndexFiles:
            return make_index(stages.run(f"{name}-source", reshape), stages.within(name), workers, rank_by)

        wanted = self.levels(next(iter(indexes)))
        if self.drop:
            indexes = {level: self._withhold(index, workers, derive) for level, index in indexes.items()}
        if "domain" in wanted and "domain" not in indexes:
            hosts = indexes["host"]
            if "cut" in hosts.facts:
                if self.level:
                    raise InputError(
                        "A cut graph cannot be folded into domains: their counts would be wrong. Give --level host."
                    )
                wanted.remove("domain")
            else:
                # Ranks that came with the source cannot be worked out again, so domains take those of their hosts.
                inherit = "Common Crawl" in hosts.facts["ranking"]
                rank_by = None if inherit else hosts.facts["ranking"].partition(" ")[0]
                indexes["domain"] = derive("domain", partial(fold, hosts, rules, inherit, workers), rank_by)
        graphs = [indexes[level] for level in wanted]
        if self.around:
            sites = [self._sites(index, frozenset(rules), index is graphs[0]) for index in graphs]
            cuts = [partial(cutting.around, index, names, workers) for index, names in zip(graphs, sites, strict=True)]
            return [derive(f"{level}-cut", cut) for level, cut in zip(wanted, cuts, strict=True)]
        if top := self.top:
            return [
                derive(f"{level}-cut", partial(cutting.top, index, top, workers)) if top < len(index.names) else index
                for level, index in zip(wanted, graphs, strict=True)
            ]
        return graphs

    def _withhold(
        self, index: IndexFiles, workers: Workers, derive: Callable[[str, Callable[[Path], RawGraph]], IndexFiles]
    ) -> IndexFiles:
        held = cutting.count_within(index.names, self.drop)
        if held == len(index.names):
            raise InputError("--drop would take every host out of a release.")
        level = index.facts["level"]
        self.notes.append(f"Withheld {level}s, with those under the listed ones: {held:,}.")
        return derive(f"{level}-kept", partial(cutting.without, index, self.drop, workers)) if held else index

    def _sites(self, index: IndexFiles, rules: frozenset[str], report: bool) -> list[str]:
        """Someone who lists `www.example.com` means the site, and at the domain level any host means its domain."""
        sites = [
            (domain_of(host, rules) or host) if index.facts["level"] == "domain" else without_www(host)
            for host in self.around
        ]
        unknown = [
            host for host, site in zip(self.around, sites, strict=True) if not cutting.ids_of_site(index.names, site)
        ]
        if len(unknown) == len(sites):
            raise InputError(f"None of the sites given to --around is in the graph: {', '.join(unknown[:10])}.")
        if unknown and report:
            self.notes.append(f"Not in the graph, though given to --around: {', '.join(unknown)}.")
        return sites
