"""Tells what each source is, and reads them all into one raw graph."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wholinks.drivers.single_file import is_single_file
from wholinks.errors import DataError, InputError
from wholinks.fetch.places import is_url
from wholinks.fetch.replies import GoneError
from wholinks.fetch.zipped import CONTENTS
from wholinks.format.layout import MANIFEST
from wholinks.format.manifest import Release, has_evidence, withholds
from wholinks.provenance import Provenance
from wholinks.reader import SiteReader
from wholinks_build.csr.digest import digest_of
from wholinks_build.csr.files import FACTS, IndexFiles, is_index
from wholinks_build.csr.install import link_index
from wholinks_build.derive.unchanged import as_source
from wholinks_build.indexing.raw import RawGraph
from wholinks_build.sources.commoncrawl.release import ReleaseFiles, find_release, levels_in
from wholinks_build.sources.commoncrawl.text import Published
from wholinks_build.sources.commoncrawl.webgraph import read_release
from wholinks_build.sources.finding import files_under
from wholinks_build.sources.options import SourceOptions, Wanted
from wholinks_build.work.folders import scratch_folder, user_cache
from wholinks_build.work.stages import Stages, file_version, key_of
from wholinks_build.work.workers import Workers
lazy from wholinks_build.evidence.merging import require_no_overlap
lazy from wholinks_build.sources.built.backlinks import read_backlinks
lazy from wholinks_build.sources.built.site import read_site
lazy from wholinks_build.sources.commoncrawl.download import PREFIX, Fetched, fetch_release
lazy from wholinks_build.sources.files import read_files


@dataclass
class Sources:
    wanted: Wanted
    names: list[str] = field(default_factory=list)
    """What the user gave, as base names."""
    files: list[Path] = field(default_factory=list)
    """Link lists and archives, or folders of them."""
    releases: list[ReleaseFiles] = field(default_factory=list)
    streamed: ReleaseFiles[Published] | None = None
    """The one source, if it can be cut as it is read. It is among `releases` too if all its files are at hand."""
    indexes: list[Path] = field(default_factory=list)
    sites: list[SiteReader] = field(default_factory=list)
    site_names: list[str] = field(default_factory=list)

    @classmethod
    def sort_out(cls, given: Sequence[str], wanted: Wanted, output: Path) -> Sources:
        """Downloads what is to be downloaded, and reads no more of the rest than it takes to tell them apart."""
        if not given:
            raise InputError("Give at least one source.")
        sources = cls(wanted)
        for text in given:
            path = _fetched(text, wanted, output) if text.startswith("commoncrawl:") else Path(text)
            if isinstance(path, ReleaseFiles):
                sources.names.append(path.id)
                sources.streamed = path
                continue
            # A cluster's workers have another working folder.
            path = path.absolute() if wanted.on_a_cluster and text != "-" else path
            sources.names.append("links" if text == "-" else Path(os.path.abspath(path)).name)
            if is_url(text) or _is_site(path if path.exists() else Path(text.rpartition("#")[0] or text)):
                sources.sites.append(_site(text))
                sources.site_names.append(text)
            elif path.is_dir() and is_index(path):
                sources.indexes.append(path.absolute())
            elif path.is_dir() and (levels := levels_in(path)):
                domains = levels == ["domain"] or ("domain" in levels and wanted.level == "domain")
                sources.releases.append(files := find_release(path, "domain" if domains else "host"))
                if files.ranks and wanted.streams(files.level):
                    sources.streamed = files
            else:
                sources.files.append(path)
        return sources

    @property
    def lone_site(self) -> SiteReader | None:
        return self.sites[0] if len(self.names) == len(self.sites) == 1 else None

    @property
    def lone_index(self) -> Path | None:
        return self.indexes[0] if len(self.names) == len(self.indexes) == 1 else None

    @property
    def built_with_evidence(self) -> bool:
        """Whether a site or an index among them has some."""
        releases = (release for site in self.sites for release in self.releases_of(site))
        return any(map(has_evidence, releases)) or any(IndexFiles.open(each).has_evidence for each in self.indexes)

    def releases_of(self, site: SiteReader) -> list[Release]:
        """Those that the build reads."""
        return site.manifest["releases"] if self.lone_site and not site.release else [site.open_release().entry]

    def withholding(self) -> Iterator[object]:
        """The sources that were built with --drop. An index alone is the first half of that same build."""
        for site, name in zip(self.sites, self.site_names, strict=True):
            if withholds(site.manifest["releases"]):
                yield name
        for index in [] if self.lone_index else self.indexes:
            if IndexFiles.open(index).facts["provenance"].get("withholds"):
                yield index

    def fingerprint(self) -> Iterator[object]:
        """All that tells these sources from others, or from themselves once changed."""
        yield from (site.manifest for site in self.sites)
        yield from (site.release for site in self.sites)
        yield from (IndexFiles.open(index).facts for index in self.indexes)
        for source in self.files:
            yield from map(file_version, files_under(source) if source.is_dir() else [source])
        for files in [self.streamed] if self.streamed else self.releases:
            for file in (*files.vertices, *files.edges, files.ranks, files.stats):
                yield file_version(file) if isinstance(file, Path) else file

    def read(self, options: SourceOptions, stages: Stages, workers: Workers) -> RawGraph:
        with_ranks = self.wanted.given_ranks and len(self.names) == 1
        readers = [
            *(partial(read_release, files, with_ranks, workers) for files in self.releases),
            *(partial(_read_index, index, options.evidence, workers) for index in self.indexes),
            *(partial(_read_site, site, options.evidence, workers) for site in self.sites),
        ]
        if self.files:
            # A cluster's workers do not share this user's cache.
            cache = self.wanted.cache or (None if self.wanted.on_a_cluster else user_cache() / "archives")
            readers.append(partial(read_files, self.files, options, workers, cache=cache, allow_empty=bool(readers)))
        graphs = [stages.run(str(number), reader) for number, reader in enumerate(readers)]
        return graphs[0] if len(graphs) == 1 else _merged(graphs)


def snapshot_index(index: Path, workers: Workers, folder: Path) -> IndexFiles:
    """The index under a second name, checked, so that neither a rebuild of it nor damage can reach this build."""
    facts = IndexFiles.open(index).facts
    link_index(index, folder)
    if digest_of(folder, facts["files"], workers) != facts["digest"]:
        raise DataError(f"{index} does not match the checksum in its {FACTS}: it is damaged, or was rebuilt just now.")
    return IndexFiles.open(folder)


def _read_index(index: Path, evidence: bool, workers: Workers, folder: Path) -> RawGraph:
    files = snapshot_index(index, workers, folder)
    return replace(as_source(files, folder), backlinks=[folder] if evidence and files.has_evidence else [])


def _read_site(site: SiteReader, evidence: bool, workers: Workers, folder: Path) -> RawGraph:
    release = site.open_release()
    raw = read_site(site, release.first, workers, folder)
    if evidence:
        (folder / "backlinks").mkdir()
        raw.backlinks = read_backlinks(site, release, workers, folder / "backlinks")
    return raw


def _site(location: str) -> SiteReader:
    try:
        return SiteReader.open(location)
    except GoneError as error:
        raise InputError(f"{error} A source's URL must be a wholinks site's. Download any other file first.") from None


def _is_site(path: Path) -> bool:
    if path.is_file():
        with path.open("rb") as file:
            return file.read(30 + len(CONTENTS)).endswith(CONTENTS.encode()) or is_single_file(path)
    return (path / MANIFEST).is_file()


def _fetched(text: str, wanted: Wanted, output: Path) -> Fetched:
    if wanted.on_a_cluster and not wanted.cache:
        raise InputError("A cluster's workers must see the downloads. Give --cache FOLDER, on the storage they share.")
    cache = wanted.cache or user_cache() / "commoncrawl"
    return fetch_release(text.removeprefix(PREFIX), wanted, cache, scratch_folder(output))


def _merged(graphs: list[RawGraph]) -> RawGraph:
    if any(graph.cut or graph.level != "host" for graph in graphs):
        raise InputError(
            "A cut graph or a graph of domains cannot be merged with other sources: its counts would be wrong."
        )
    if sum(graph.check is not None for graph in graphs) > 1:
        raise InputError(
            "Give one Common Crawl release at a time. Built into the same site, each becomes a release of it."
        )
    require_no_overlap([graph.backlinks for graph in graphs])
    provenance: Provenance = {"sources": [source for graph in graphs for source in graph.provenance["sources"]]}
    for each in (graph.provenance for graph in graphs):
        if "commoncrawl" in each:
            provenance["commoncrawl"] = each["commoncrawl"]
        if "skipped" in each:
            provenance["skipped"] = provenance.get("skipped", []) + each["skipped"]
        if "first_capture" in each:
            provenance["first_capture"] = min(each["first_capture"], provenance.get("first_capture", "9"))
            provenance["last_capture"] = max(each["last_capture"], provenance.get("last_capture", ""))
    last = graphs[-1]
    dates = [(graph.provenance.get("since"), graph.provenance.get("until")) for graph in graphs]
    if any(map(any, dates)):
        # They do not hold for the whole, but other dates give other links.
        provenance["edits"] = key_of(dates)
    return RawGraph(
        [part for graph in graphs for part in graph.parts],
        provenance,
        0 if graphs[0].check else sum(graph.rows for graph in graphs),
        last.left_out,
        last.repeat_example,
        [batch for graph in graphs for batch in graph.backlinks],
        [note for graph in graphs for note in graph.notes],
        merged_rankings=[graph.ranking for graph in graphs if graph.parts and graph.parts[0].ranks],
        check=graphs[0].check,
    )
