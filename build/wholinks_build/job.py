"""One build under way: its sources, workers and stages, and what it reads and makes with them."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from wholinks.errors import InputError
from wholinks.format.manifest import Release, Settings
from wholinks.provenance import Provenance
from wholinks.reader import SiteReader
from wholinks.typed import require_host
from wholinks_build import ranking
from wholinks_build.csr.evidence_files import EvidenceFiles
from wholinks_build.csr.files import IndexFiles, write_facts
from wholinks_build.derive.shaping import NothingLeftError, Shaping
from wholinks_build.derive.suffix_list import suffix_rules, suffix_rules_for
from wholinks_build.derive.withheld import Withheld
from wholinks_build.indexing.pipeline import make_index
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.options import BuildOptions
from wholinks_build.output.history import default_release_name, require_release_name
from wholinks_build.output.periods import period_releases
from wholinks_build.output.releases import ReleaseWriter
from wholinks_build.output.settings import require_drop_list
from wholinks_build.sources.gathering import Sources, snapshot_index
from wholinks_build.sources.host_list import read_host_list
from wholinks_build.sources.options import Wanted
from wholinks_build.summary import rows_read
from wholinks_build.work.folders import beside
from wholinks_build.work.stages import Stages, file_version, scratch_for
from wholinks_build.work.workers import Workers, start_workers
lazy from wholinks_build.evidence.attaching import with_evidence
lazy from wholinks_build.evidence.selecting import evidence_for
lazy from wholinks_build.sources.commoncrawl.streaming.cut import cut_release

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Job:
    sources: Sources
    options: BuildOptions
    shaping: Shaping
    stages: Stages
    workers: Workers
    kept_level: str | None
    kept_ranking: str | None
    """What the site was built with before. A source that is ranked already keeps its ranks."""

    def read(self) -> tuple[IndexFiles, list[Path]]:
        """All the sources as one index without evidence, and the batches of backlinks that were asked for."""
        sources, rank_by = self.sources, self.options.rank_by or None
        if sources.lone_index and not rank_by:
            given = self.stages.run("given", partial(snapshot_index, sources.lone_index, self.workers))
            bare = self.stages.run("bare", partial(with_evidence, given, None, self.workers))
            return bare, [given.folder] if given.has_evidence and self.options.reading.evidence else []
        raw = self._read_cut() or self._read_raw()
        index = self._index(raw)
        if not raw.backlinks:
            self.stages.empty("read")
        self.shaping.notes += rows_read(raw, index.facts["links"])
        return index, raw.backlinks

    def _read_cut(self) -> RawGraph | None:
        """What lies around the listed sites, where that can be had without an index of the whole source."""
        if not (files := self.sources.streamed):
            return None
        self.shaping.levels(files.level)
        return cut_release(files, self.shaping, self.stages.within("stream"), self.workers)

    def _read_raw(self) -> RawGraph:
        raw = self.sources.read(self.options.reading, self.stages.within("read"), self.workers)
        self.shaping.levels(raw.level)
        return raw

    def _index(self, raw: RawGraph) -> IndexFiles:
        index = make_index(raw, self.stages.within("first"), self.workers, self.options.rank_by or self.kept_ranking)
        reading = self.options.reading
        if reading.chooses_links:
            # The same files can then give other links, and a site must tell the two apart.
            provenance: Provenance = {**index.facts["provenance"], "edits": index.facts["digest"]}
            if reading.kinds:
                provenance["kinds"] = list(reading.kinds)
            write_facts(index.folder, {**index.facts, "provenance": provenance})
            index = IndexFiles.open(index.folder)
        return index

    def evidence_for(self, graphs: list[IndexFiles], batches: list[Path], rules: list[str]) -> EvidenceFiles | None:
        stages = self.stages.within("evidence")
        return evidence_for(graphs, batches, rules, self.shaping.withheld, stages, self.workers)

    def new_releases(self, writer: ReleaseWriter) -> list[Release]:
        """The newest first."""
        if self.options.reading.split_by:
            raw = self._read_raw()
            # A row may be a link in one period and a repeat in another.
            self.shaping.notes += rows_read(raw, raw.rows - sum(kind.count for kind in raw.left_out.values()))
            return period_releases(raw.periods, partial(self._period, writer), self.options.keep, self.shaping.notes)
        index, batches = self.read()
        name = default_release_name(index.facts["provenance"], self.sources.names)
        return [self._as_asked(self._release(writer, name, index, batches))]

    def _period(self, writer: ReleaseWriter, name: str, raw: RawGraph, notes: list[str]) -> Release:
        job = replace(self, stages=self.stages.within(f"period-{name}"), shaping=replace(self.shaping, notes=notes))
        index = job._index(raw)
        notes += raw.notes
        return job._release(writer, name, index, raw.backlinks)

    def _release(self, writer: ReleaseWriter, name: str, index: IndexFiles, batches: list[Path]) -> Release:
        facts, shaping = index.facts, self.shaping
        if shaping.level is None and facts["level"] == "host" and "cut" not in facts:
            shaping = replace(shaping, level=self.kept_level)
        rules = suffix_rules_for(facts["provenance"])
        graphs = shaping.apply({facts["level"]: index}, rules, self.stages.within("shaped"), self.workers)
        evidence = self.evidence_for(graphs, batches, rules)
        return writer.write(name, graphs, evidence, rules, self.stages.within("new"))

    def copy_releases(self, site: SiteReader, writer: ReleaseWriter, in_place: bool) -> list[Release]:
        releases = self.sources.releases_of(site)
        if len(releases) > 1 and (self.options.release or self.options.date):
            option = "--release" if self.options.release else "--date"
            raise InputError(f"The source has several releases, and {option} is for one. Pick it as SITE#NAME.")
        copies, shaping, rank_by = [], self.shaping, self.options.rank_by or None
        # A site that is built from itself may be the last copy of its evidence, and gains none.
        keeps_evidence = self.options.reading.evidence or in_place
        for release in releases:
            levels = [graph["level"] for graph in release["graphs"]]
            if self.shaping.level is None:
                shaping = replace(
                    shaping, level=self.kept_level if not in_place and self.kept_level in levels else None
                )
            try:
                copy = writer.rewrite(site, release, shaping, self.stages, rank_by, keeps_evidence)
                copies.append(self._as_asked(copy))
            except NothingLeftError:
                shaping.notes.append("A release of the source held nothing but withheld hosts, and is left out.")
        if not copies:
            raise NothingLeftError
        return copies

    def evidence_notes(self, is_kept: bool) -> list[str]:
        """For sites and indexes among the sources. The readers of other sources speak for themselves."""
        sources, asked = self.sources, self.options.reading.evidence
        if sources.built_with_evidence and not asked:
            if is_kept:
                return ["The site keeps its evidence. For a site without, build from it into another folder."]
            return ["A source has evidence: pages, anchors or dates. It is left out, unless you give --evidence."]
        if asked and not is_kept and not sources.files:
            return ["--evidence kept nothing: the sources have no pages, anchors or dates for these links."]
        return []

    def _as_asked(self, release: Release) -> Release:
        if self.options.release:
            release = {**release, "name": self.options.release, "named": True}
        if self.options.date:
            release = {**release, "date": self.options.date}
        return release


def as_texts(sources: Location | Sequence[Location]) -> list[str]:
    return [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


@contextmanager
def start_job(
    given: Location | Sequence[Location],
    output: Path,
    options: BuildOptions,
    kept: Settings | None = None,
    profile: str = "",
) -> Iterator[Job]:
    """`kept` and `profile` are those of the site that is being built. An index has none."""
    texts = as_texts(given)
    is_index, kept = kept is None, kept or {}
    level, rank_by = kept.get("level", options.level), kept.get("rank_by", options.rank_by or None)
    if options.release is not None:
        require_release_name(options.release)
    if rank_by:
        ranking.named(rank_by)
    if options.cache and options.cache.resolve().is_relative_to(output.resolve()):
        raise InputError(f"The cache {options.cache} would be published with {output}. Put it somewhere else.")
    around = (
        read_host_list(options.around)
        if isinstance(options.around, Path)
        else list(map(require_host, options.around or ()))
    )
    withheld = Withheld(read_host_list(options.drop)) if options.drop else None
    is_watched = bool(options.watch) and not options.reading.split_by
    shaping = Shaping(options.level, options.top, around, withheld, is_watched)
    with start_workers(options.memory, options.jobs, options.scheduler) as workers:
        only_a_cut = bool(around) and len(texts) == 1 and not options.reading.chooses_links
        wanted = Wanted(level, rank_by, options.mirror, options.cache, bool(options.scheduler), only_a_cut)
        # An index has one level, which is the source's first unless another is given.
        sources = Sources.sort_out(texts, replace(wanted, level="host") if is_index and not level else wanted, output)
        if options.reading.kinds and len(sources.files) < len(sources.names):
            raise InputError(
                "--kinds chooses among the references in web archives and tables. A site, an index and a Common Crawl "
                "release hold links that were chosen already. Build from the original files, or ask with --kind."
            )
        # Beside dated files, --since and --until take the other sources whole.
        is_undated = len(sources.files) < len(sources.names) if options.reading.split_by else not sources.files
        if options.reading.date_option and is_undated:
            raise InputError(
                f"{options.reading.date_option} goes by the dates in web archives and tables. A site, an index and a "
                "Common Crawl release hold links whose dates were merged already. Build from the original files."
            )
        for source in sources.withholding():
            require_drop_list(source, options.drop, options.no_drop)
        job = (
            (version("wholinks"), suffix_rules(), profile),
            (options.reading, options.reading.names and file_version(options.reading.names)),
            (options.rank_by, rank_by, level, shaping.key),
            list(sources.fingerprint()),
        )
        with scratch_for(output, None if "-" in texts else job) as stages:
            yield Job(sources, options, shaping, stages, workers, level, rank_by)
    # Version 0.1.0 kept page URLs and withheld hosts there.
    if options.cache is None or options.cache.resolve() != beside(output, "cache"):
        shutil.rmtree(beside(output, "cache"), ignore_errors=True)
