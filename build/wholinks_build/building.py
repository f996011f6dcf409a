"""The two builds: sources to an index, and sources to a site."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from wholinks.errors import DataError, InputError
from wholinks.format.manifest import Manifest, Release, withholds
from wholinks.reader import SiteReader
from wholinks_build import ranking
from wholinks_build.csr.files import IndexFiles, is_index
from wholinks_build.csr.install import install_index, require_room_for_index
from wholinks_build.derive.shaping import Shaping
from wholinks_build.derive.suffix_list import suffix_rules, suffix_rules_for
from wholinks_build.derive.withheld import Withheld
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.options import BuildOptions
from wholinks_build.output.assembly import install_site
from wholinks_build.output.folder import SiteFolder
from wholinks_build.output.history import Asked, default_release_name, merge_releases, require_release_name
from wholinks_build.output.profiles import profile_named
from wholinks_build.output.releases import ReleaseWriter, read_release
from wholinks_build.output.settings import blank_manifest, require_drop_list, settings_of, templates_for
from wholinks_build.sources.gathering import Sources, snapshot_index
from wholinks_build.sources.host_list import read_host_list
from wholinks_build.summary import Summary, rows_read
from wholinks_build.work.folders import beside, locked
from wholinks_build.work.stages import Stages, file_version, scratch_for
from wholinks_build.work.workers import Workers, start_workers

Location = str | os.PathLike[str]


def build_index(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to the CSR files and ranks in the folder `output`. The options are the command line's."""
    settings, output = BuildOptions.of(**options), Path(output)
    if settings.level == "both":
        raise InputError("An index holds one level. Give --level host or --level domain.")
    with locked(output):
        require_room_for_index(output)
        if _is_withholding_index(output):
            require_drop_list(output, settings.drop, settings.no_drop)
        with _start(sources, output, settings) as job:
            if site := job.sources.lone_site:
                release = site.open_release().entry
                indexes, rules = read_release(site, release, job.stages, job.workers, settings.rank_by or None)
            else:
                index = job.read()
                indexes, rules = {index.facts["level"]: index}, suffix_rules_for(index.facts["provenance"])
            shaping = replace(job.shaping, level=settings.level or next(iter(indexes)))
            (index,) = shaping.apply(indexes, rules, job.stages.within("shaped"), job.workers)
            install_index(index.folder, output)
            notes = [*shaping.notes, *(shaping.withheld.notes() if shaping.withheld else ())]
            return Summary.of_index(output, index, notes)


def build_site(sources: Location | Sequence[Location], output: Location, **options: Any) -> Summary:
    """Sources to a site in the folder `output`, or to one more release of the site there."""
    settings, output = BuildOptions.of(**options), Path(output)
    with locked(output):
        folder = SiteFolder(output)
        earlier = folder.manifest["releases"] if folder.manifest else []
        if withholds(earlier):
            require_drop_list(output, settings.drop, settings.no_drop)
        templates = templates_for(settings.templates, folder.manifest, output)
        own = blank_manifest(settings, folder.manifest, None, templates)
        profile = profile_named(own["profile"])
        with _start(sources, output, settings, own) as job:
            source = job.sources.lone_site
            manifest = blank_manifest(settings, folder.manifest, source.manifest if source else None, templates)
            notes, withheld = job.shaping.notes, job.shaping.withheld
            if source and "templates" in settings_of(source.manifest) and not templates.own:
                notes.append("The source has its own templates, which are never taken over. --templates gives some.")

            writer = ReleaseWriter(profile, job.workers, limited=not manifest["data_url"])
            fresh = job.copy_releases(source, writer) if source else [job.new_release(writer)]
            asked = Asked(settings.keep, [settings.release or ""], cut=bool(settings.top or settings.around))
            history = merge_releases(earlier, fresh, asked, withheld)
            manifest["releases"] = history.releases
            if withheld:
                for at, release in enumerate(history.releases):
                    if release["name"] in history.kept:
                        history.releases[at] = writer.withhold(SiteReader.open(output), release, withheld, job.stages)
                notes += withheld.notes(manifest)

            # What was withheld or removed goes at once.
            spare_old_data = not withholds(history.releases) and not history.removed
            install_site(folder, manifest, writer.files_of(history.releases), templates, spare_old_data)
            return Summary.of_site(output, history, fresh[0], notes)


@dataclass(frozen=True)
class _Job:
    sources: Sources
    options: BuildOptions
    shaping: Shaping
    stages: Stages
    workers: Workers
    kept_level: str | None
    kept_ranking: str | None
    """What the site was built with before. A source that is ranked already keeps its ranks."""

    def read(self) -> IndexFiles:
        """All the sources as one index."""
        sources, rank_by = self.sources, self.options.rank_by or None
        if sources.lone_index and not rank_by:
            return self.stages.run("given", partial(snapshot_index, sources.lone_index, self.workers))
        rank_by = rank_by or self.kept_ranking
        raw = sources.read(replace(self.options, rank_by=rank_by), self.stages.within("read"), self.workers)
        self.shaping.levels(raw.level)
        index = make_index(raw, self.stages.within("first"), self.workers, rank_by)
        self.stages.empty("read")
        self.shaping.notes += rows_read(raw, index.facts["links"])
        return index

    def new_release(self, writer: ReleaseWriter) -> Release:
        index = self.read()
        facts, shaping = index.facts, self.shaping
        if shaping.level is None and facts["level"] == "host" and "cut" not in facts:
            shaping = replace(shaping, level=self.kept_level)
        rules = suffix_rules_for(facts["provenance"])
        graphs = shaping.apply({facts["level"]: index}, rules, self.stages.within("shaped"), self.workers)
        name = default_release_name(facts["provenance"], self.sources.names)
        return self._as_asked(writer.write(name, graphs, rules, self.stages.within("new")))

    def copy_releases(self, site: SiteReader, writer: ReleaseWriter) -> list[Release]:
        releases = [site.open_release().entry] if site.release else site.manifest["releases"]
        if len(releases) > 1 and (self.options.release or self.options.date):
            option = "--release" if self.options.release else "--date"
            raise InputError(f"The source has several releases, and {option} is for one. Pick it as SITE#NAME.")
        rank_by = self.options.rank_by or None
        return [self._as_asked(writer.rewrite(site, each, self.shaping, self.stages, rank_by)) for each in releases]

    def _as_asked(self, release: Release) -> Release:
        if self.options.release:
            release = {**release, "name": self.options.release, "named": True}
        if self.options.date:
            release = {**release, "date": self.options.date}
        return release


@contextmanager
def _start(
    given: Location | Sequence[Location], output: Path, options: BuildOptions, site: Manifest | None = None
) -> Iterator[_Job]:
    """`site` has the settings of the site that is being built."""
    texts = [os.fspath(source) for source in ([given] if isinstance(given, str | os.PathLike) else given)]
    kept = settings_of(site)
    level, rank_by = kept.get("level", options.level), kept.get("rank_by", options.rank_by or None)
    if options.release is not None:
        require_release_name(options.release)
    if rank_by:
        ranking.named(rank_by)
    if options.cache and options.cache.resolve().is_relative_to(output.resolve()):
        raise InputError(f"The cache {options.cache} would be published with {output}. Put it somewhere else.")
    around = read_host_list(options.around) if options.around else ()
    withheld = Withheld(read_host_list(options.drop)) if options.drop else None
    shaping = Shaping(options.level, options.top, around, withheld)
    with start_workers(options.memory, options.jobs, options.scheduler) as workers:
        sources = Sources.sort_out(texts, replace(options, level=level, rank_by=rank_by), output)
        for source in sources.withholding():
            require_drop_list(source, options.drop, options.no_drop)
        job = (
            (version("wholinks"), suffix_rules(), site and site["profile"]),
            (options.reading, options.reading.names and file_version(options.reading.names)),
            (options.rank_by, rank_by, level, shaping.key),
            list(sources.fingerprint()),
        )
        with scratch_for(output, None if "-" in texts else job) as stages:
            yield _Job(sources, options, shaping, stages, workers, level, rank_by)
    # Version 0.1.0 kept page URLs and withheld hosts there.
    if options.cache is None or options.cache.resolve() != beside(output, "cache"):
        shutil.rmtree(beside(output, "cache"), ignore_errors=True)


def _is_withholding_index(folder: Path) -> bool:
    try:
        return is_index(folder) and IndexFiles.open(folder).facts["provenance"].get("withholds", False)
    except DataError:
        return False  # Building it again is how a damaged index is mended.
