"""Makes the data files of releases in scratch: of new ones, and of stored ones that lose some hosts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wholinks.fetch.query import together
from wholinks.format.manifest import Release, data_files, has_evidence
from wholinks.reader import SiteReader
from wholinks.suffixes import domain_of
from wholinks_build.csr.evidence_files import EvidenceFiles
from wholinks_build.csr.files import IndexFiles
from wholinks_build.derive.shaping import Indexes, NothingLeftError, Shaping
from wholinks_build.derive.withheld import Withheld
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.output.history import History
from wholinks_build.output.profiles import Profile
from wholinks_build.shards.evidence import Evidence
from wholinks_build.shards.graph import DataSettings, boot_files, estimated_size, write_graph, write_suffixes
from wholinks_build.work.stages import Stages
from wholinks_build.work.workers import Workers
lazy from wholinks_build.evidence.selecting import evidence_for
lazy from wholinks_build.sources.built.backlinks import read_backlinks
lazy from wholinks_build.sources.built.site import read_site

# The estimate of a graph's size is rough, so only what is over a host's limit by this factor is refused on it.
_ESTIMATE_MARGIN = 1.5


@dataclass
class ReleaseWriter:
    profile: Profile
    workers: Workers
    limited: bool = True
    """The data must fit the profile's host."""
    staged: dict[str, Path] = field(default_factory=dict)
    """Where each data file that was written lies."""

    def write(
        self, name: str, graphs: list[IndexFiles], files: EvidenceFiles | None, rules: list[str], stages: Stages
    ) -> Release:
        evidence = stages.run("evidence", partial(Evidence.of, files, graphs, rules, self.workers)) if files else None
        sizes = [estimated_size(index) + (evidence.estimated_size(index) if evidence else 0) for index in graphs]
        settings = [DataSettings(self.profile.shard_size(size), self.profile.extension) for size in sizes]
        shards = sum(size // each.shard_size for size, each in zip(sizes, settings, strict=True))
        if self.limited and not self.profile.fits(int(sum(sizes) / _ESTIMATE_MARGIN), int(shards / _ESTIMATE_MARGIN)):
            self.profile.require_room(sum(sizes), shards, len(graphs[0].names))
        entries = [
            self._stage(
                stages, f"data-{index.facts['level']}", partial(write_graph, index, each, evidence, self.workers)
            )
            for index, each in zip(graphs, settings, strict=True)
        ]
        suffixes = self._stage(stages, "suffixes", partial(write_suffixes, rules, self.profile.extension))
        return {
            "name": name,
            "provenance": graphs[0].facts["provenance"],
            "graphs": entries,
            "suffixes": suffixes,
            "boot": boot_files(entries, suffixes),
        }

    def rewrite(
        self,
        site: SiteReader,
        release: Release,
        shaping: Shaping,
        stages: Stages,
        rank_by: str | None = None,
        keeps_evidence: bool = True,
    ) -> Release:
        """A release whose data `site` holds, read back and shaped. It keeps its levels unless told otherwise."""
        data = release["graphs"], release["suffixes"], release["provenance"]
        stages = stages.within("stored", data, shaping.key, rank_by, keeps_evidence)
        own_level = release["graphs"][0]["level"] if len(release["graphs"]) == 1 else "both"
        shaping = replace(shaping, level=shaping.level or own_level)
        indexes, rules = read_release(site, release, stages, self.workers, rank_by, shaping)
        if shaping.withheld:
            _note_lasting_links(site, release, shaping.withheld)
        graphs = shaping.apply(indexes, rules, stages.within("shaped"), self.workers)
        batches = read_evidence(site, release, stages, self.workers) if keeps_evidence else []
        evidence = evidence_for(graphs, batches, rules, shaping.withheld, stages.within("selected"), self.workers)
        return {**release, **self.write(release["name"], graphs, evidence, rules, stages)}

    def withhold(
        self, site: SiteReader, history: History, names: list[str], withheld: Withheld, stages: Stages
    ) -> None:
        """Takes the sites out of those releases of the history. Only one that may name them is read."""
        for release in [release for release in history.releases if release["name"] in names]:
            _note_lasting_links(site, release, withheld)
            graphs = site.open_release(release).graphs.values()
            holds = any(map(any, site.each(together(map(graph.holds_site, withheld.sites)) for graph in graphs)))
            if not holds and not has_evidence(release):
                continue
            edits_before = withheld.evidence_edited
            try:
                cleared = self.rewrite(site, release, Shaping(withheld=withheld), stages)
            except NothingLeftError:
                if len(history.releases) == 1:
                    raise
                history.remove(release)
                continue
            if holds or withheld.evidence_edited > edits_before:
                history.releases[history.releases.index(release)] = cleared
                withheld.taken_from.append(release["name"])

    def files_of(self, releases: list[Release]) -> dict[str, Path]:
        return {name: self.staged[name] for name in data_files(releases) if name in self.staged}

    def _stage[T](self, stages: Stages, name: str, write: Callable[[Path], T]) -> T:
        result = stages.run(name, write)
        folder = stages.folder / name
        self.staged |= {path.relative_to(folder).as_posix(): path for path in folder.glob("data/*/*/*")}
        return result


def _note_lasting_links(site: SiteReader, release: Release, withheld: Withheld) -> None:
    """A domain graph that cannot be folded again keeps the links of a withheld subdomain."""
    graphs = site.open_release(release).graphs
    domains = graphs.get("domain")
    if domains is None or ("host" in graphs and domains.cut is None):
        return
    rules = site.run(domains.suffix_rules())
    parents = {name: parent for name in withheld.sites if (parent := domain_of(name, rules)) not in (None, name)}
    for name, found in zip(parents, site.run(domains.find(list(map(str, parents.values())))), strict=True):
        if found:
            withheld.still_counted.setdefault(name, set()).add(withheld.blank(release["name"]))


def read_release(
    site: SiteReader, release: Release, stages: Stages, workers: Workers, rank_by: str | None, shaping: Shaping
) -> tuple[Indexes, list[str]]:
    """As indexes, those of its graphs that `shaping` needs. And its suffix rules."""
    indexes: Indexes = {}
    for level, reader in site.open_release(release).graphs.items():
        raw = stages.run(f"read-{level}", partial(read_site, site, reader, workers))
        indexes[level] = make_index(raw, stages.within(level), workers, rank_by)
        if shaping.needs_only(indexes[level]):
            break
    return indexes, sorted(site.run(reader.suffix_rules()))


def read_evidence(site: SiteReader, release: Release, stages: Stages, workers: Workers) -> list[Path]:
    return stages.run("read-backlinks", partial(read_backlinks, site, site.open_release(release), workers))
