"""The two builds: sources to an index, and sources to a site."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from wholinks.errors import InputError
from wholinks.format.manifest import Release
from wholinks.graph import Graph
from wholinks.provenance import Level
from wholinks_build.index.files import IndexFiles
from wholinks_build.index.install import install_index, require_room_for_index
from wholinks_build.index.pipeline import make_index
from wholinks_build.index.raw import RawGraph
from wholinks_build.levels import Shaping
from wholinks_build.options import BuildOptions
from wholinks_build.reshape.suffix_list import suffix_rules_for
from wholinks_build.site.assembly import Assembly
from wholinks_build.site.folder import SiteFolder
from wholinks_build.site.history import default_release_name, require_release_name
from wholinks_build.sources.built_site import read_site
from wholinks_build.sources.gathering import Sources, file_fingerprint, snapshot_index
from wholinks_build.summary import Summary
from wholinks_build.work.stages import Stages, beside, locked, scratch_for
from wholinks_build.work.workers import Workers, start_workers

Location = str | os.PathLike[str]


def build_index(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to the CSR files and ranks in the folder `output`. The options are the command line's."""
    settings, output = BuildOptions.of(**options), Path(output)
    if settings.level == "both":
        raise InputError("An index holds one level. Give --level host or --level domain.")
    with locked(output):
        require_room_for_index(output)
        with _start(sources, output, settings) as job:
            read = next(job.read())
            shaping = replace(job.shaping, level=settings.level or next(iter(read.indexes)))
            (index,) = shaping.apply(read.indexes, read.rules, job.stages.within("shaped"), job.workers)
            install_index(index.folder, output)
            return Summary.of_index(output, index, read.raw, read.links, shaping.notes)


def build_site(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to a site in the folder `output`, or to one more release of the site there."""
    settings, output = BuildOptions.of(**options), Path(output)
    with locked(output):
        folder = SiteFolder(output)
        assembly = Assembly(folder, settings)
        with _start(
            sources, output, settings, folder.manifest and folder.manifest["releases"], assembly.profile.name
        ) as job:

            def release_of(read: _Read, shaping: Shaping, stages: Stages) -> Release:
                graphs = shaping.apply(read.indexes, read.rules, stages.within("shaped"), job.workers)
                return assembly.write_release(read.name, graphs, read.rules, stages, job.workers)

            reads = list(job.read())
            fresh = [release_of(read, job.shaping, job.stages.within(f"release-{n}")) for n, read in enumerate(reads)]
            withheld = []
            if job.shaping.drop and folder.manifest:
                site = Graph(output)
                for number, release in enumerate(assembly.history(fresh).releases):
                    if release not in fresh:
                        stages = job.stages.within(f"earlier-{number}")
                        levels = [graph["level"] for graph in release["graphs"]]
                        shaping = Shaping(levels[0] if len(levels) == 1 else "both", drop=job.shaping.drop)
                        withheld.append(
                            release_of(job.read_release(site, release["name"], stages, None), shaping, stages)
                        )
            described = job.sources.sites[0].manifest if len(job.sources.names) == len(job.sources.sites) == 1 else None
            history = assembly.commit(fresh, withheld, job.shaping.drop, described)
            return Summary.of_site(output, history, reads[0].raw, reads[0].links, job.shaping.notes)


@dataclass(frozen=True)
class _Read:
    """One release as its sources give it."""

    name: str
    indexes: dict[Level, IndexFiles]
    rules: list[str]
    raw: RawGraph | None = None

    @property
    def links(self) -> int:
        return next(iter(self.indexes.values())).facts["links"]


@dataclass(frozen=True)
class _Job:
    sources: Sources
    options: BuildOptions
    shaping: Shaping
    stages: Stages
    workers: Workers
    output: Path

    def read(self) -> Iterator[_Read]:
        sources, options = self.sources, self.options
        alone = len(sources.names) == 1
        if alone and sources.sites:
            site = sources.sites[0]
            names = [
                release["name"] for release in site.manifest["releases"] if site.release in (None, release["name"])
            ]
            if options.release and len(names) > 1:
                raise InputError(
                    "The source has several releases, so --release cannot name them all. Pick one as SITE#NAME."
                )
            for number, name in enumerate(names):
                read = self.read_release(site, name, self.stages.within(f"site-{number}"), options.rank_by)
                yield replace(read, name=options.release or name)
            return
        raw = None
        if alone and sources.indexes and not options.rank_by:
            index = self.stages.run("given", partial(snapshot_index, sources.indexes[0], self.workers))
        else:
            raw = sources.read(
                options, self.stages.within("read"), self.workers, options.cache or beside(self.output, "cache")
            )
            self.shaping.levels(raw.level)
            index = make_index(raw, self.stages.within("first"), self.workers, options.rank_by)
            self.stages.empty("read")
        facts = index.facts
        name = options.release or default_release_name(facts["provenance"], sources.names)
        yield _Read(name, {facts["level"]: index}, suffix_rules_for(facts["provenance"]), raw)

    def read_release(self, site: Graph, name: str, stages: Stages, rank_by: str | None) -> _Read:
        graphs, indexes = site.site.graphs(name), {}
        for level, reader in graphs.items():
            raw = stages.run(f"read-{level}", partial(read_site, site, reader, self.workers))
            indexes[level] = make_index(raw, stages.within(level), self.workers, rank_by)
        return _Read(name, indexes, sorted(next(site.each([reader.suffix_rules()]))))


@contextmanager
def _start(given: Location | Sequence[Location], output: Path, options: BuildOptions, *also: object) -> Iterator[_Job]:
    """`also` is what else the stages depend on."""
    texts = [os.fspath(source) for source in ([given] if isinstance(given, str | os.PathLike) else given)]
    if options.release is not None:
        require_release_name(options.release)
    shaping = Shaping.of(options)
    with start_workers(options.memory, options.jobs, options.scheduler) as workers:
        sources = Sources.sort_out(texts, options, output)
        names = options.reading.names and file_fingerprint(options.reading.names)
        shaped_by = (
            version("wholinks"),
            options.reading,
            names,
            options.rank_by,
            shaping,
            *also,
            *sources.fingerprint(),
        )
        job = None if "-" in texts else hashlib.sha256(repr(shaped_by).encode()).hexdigest()
        with scratch_for(output, job) as stages:
            yield _Job(sources, options, shaping, stages, workers, output)
