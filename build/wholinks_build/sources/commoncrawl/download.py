"""Fetches a release into a cache. The files that are there are the only record of what is done."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wholinks.errors import DataError, InputError, quoted
from wholinks.format.dates import common_crawl_date
from wholinks.info import size_text
from wholinks.provenance import Level
from wholinks_build.sources.commoncrawl.release import listed_paths, read_stats
from wholinks_build.sources.commoncrawl.transfer import FEW_TRIES, MissingError, UnreachableError, download
from wholinks_build.sources.options import Wanted
from wholinks_build.work.files import draft_name
from wholinks_build.work.folders import locked
from wholinks_build.work.progress import progress, say

PREFIX = "commoncrawl:"
_INDEX_SERVER = "https://index.commoncrawl.org/"
_DATA_SERVER = "https://data.commoncrawl.org/"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_OLD_LAYOUT = re.compile(r"cc-main-2017-[a-z].*")
_NEWEST = 3
# Bytes a host and a link: as published, and at the peak of a build of one level.
_DOWNLOAD, _BUILD = (28, 4.6), (100, 16)
# A release's domain graph has about half the nodes and three quarters of the links of its host graph.
_BOTH_LEVELS = 1.7


def fetch_release(name: str, wanted: Wanted, cache: Path, work: Path) -> Path:
    """The folder that holds the release's graph. `work` is where the build will need room."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{quoted(name)} is no release's id. Write one such as cc-main-2018-jan, or latest.")
    if _OLD_LAYOUT.fullmatch(name):
        raise InputError(
            f"{name} cannot be read: the releases of 2017 lie under hostgraph/ and domaingraph/, in an older layout. "
            "Take cc-main-2017-18-nov-dec-jan or a later one."
        )
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache):
        if name == "latest":
            return _fetch_latest(wanted, cache, work)
        graph = _Graph(name, wanted, cache)
        try:
            return graph.fetch(work)
        except MissingError:
            if not graph.is_begun():
                _require_listed(name, wanted, cache)
            raise


def _fetch_latest(wanted: Wanted, cache: Path, work: Path) -> Path:
    try:
        releases = _releases(wanted, cache)
    except (MissingError, DataError) as error:
        kept = [_Graph(folder.name, wanted, cache) for folder in cache.iterdir() if _NAME.fullmatch(folder.name)]
        whole = [graph for graph in kept if graph.is_whole()]
        if not whole:
            raise DataError(f"{error} Or name a release as {PREFIX}ID, which needs no list of them.") from None
        newest = max(whole, key=lambda graph: (common_crawl_date(graph.release) or "", graph.release))
        say(f"The list of releases is out of reach. Taking {newest.release}, the newest that the cache holds.")
        return newest.fetch(work)
    for release in releases[:_NEWEST]:
        graph = _Graph(release, wanted, cache)
        try:
            return graph.fetch(work)
        except MissingError as error:
            if graph.is_begun():
                raise
            say(f"{release} is listed but not there yet. {error}")
    raise DataError(f"None of the newest releases can be fetched from {wanted.mirror or _DATA_SERVER}.")


def newest_releases(wanted: Wanted, cache: Path) -> list[str]:
    """The ids that `latest` may stand for, newest first."""
    with locked(cache):
        return _releases(wanted, cache)[:_NEWEST]


def _require_listed(name: str, wanted: Wanted, cache: Path) -> None:
    """The list only helps to explain a failure here, so its own failure does not matter."""
    with suppress(MissingError, DataError):
        if name not in (releases := _releases(wanted, cache)):
            newest = ", ".join(releases[:_NEWEST])
            raise InputError(f"Common Crawl lists no release {quoted(name)}. The newest are {newest}.") from None


def _releases(wanted: Wanted, cache: Path) -> list[str]:
    """Their ids, newest first."""
    path = cache / "graphinfo.json"
    url = (wanted.mirror or _INDEX_SERVER) + path.name
    draft_name(path).unlink(missing_ok=True)
    download(url, path, tries=FEW_TRIES)
    try:
        return [entry["id"] for entry in json.loads(path.read_bytes()) if _NAME.fullmatch(entry["id"])]
    except ValueError, KeyError, TypeError:
        raise DataError(f"{url} is not a list of releases.") from None


@dataclass(frozen=True)
class _Graph:
    """The graph of a release that the build needs."""

    release: str
    wanted: Wanted
    cache: Path

    @property
    def level(self) -> Level:
        return "domain" if self.wanted.level == "domain" else "host"

    @property
    def folder(self) -> Path:
        return self.cache / self.release / self.level

    def is_begun(self) -> bool:
        return any(self.folder.rglob("*.gz"))

    def is_whole(self) -> bool:
        """Whether all vertices and edges are there."""
        return all(path.exists() for _, path in self._parts())

    def fetch(self, work: Path) -> Path:
        url, stats = self._file(".stats")
        if not stats.exists():
            # Without it there is one check less, and the build is the same.
            with suppress(MissingError, UnreachableError):
                download(url, stats, tries=FEW_TRIES)
        size = self._require_disk(stats, work)
        with progress("Downloading", size) as bar:
            for url, path in self._parts():
                _fetch(url, path, bar.update)
            if self.wanted.given_ranks:
                self._fetch_ranks(bar.update)
        return self.folder

    def _fetch_ranks(self, advance: Callable[[int], object]) -> None:
        url, path = self._file("-ranks.txt.gz")
        try:
            _fetch(url, path, advance)
        except (MissingError, UnreachableError) as error:
            # Another order from one month to the next would be a wrong result, so only a sure 404 is let pass.
            if not (isinstance(error, MissingError) and error.is_certain):
                raise DataError(f"{error} Try again, or give --rank-by pagerank to do without it.") from None
            say(f"Going on without {path.name}, which the next build asks for again. {error}")

    def _file(self, ending: str) -> tuple[str, Path]:
        name = f"{self.release}-{self.level}{ending}"
        server = self.wanted.mirror or _DATA_SERVER
        return f"{server}projects/hyperlinkgraph/{self.release}/{self.level}/{name}", self.folder / name

    def _parts(self) -> Iterator[tuple[str, Path]]:
        """The URL and the place of each file of vertices and edges. A list is read once the caller has gone past it."""
        for kind in ("vertices", "edges"):
            if self.level == "domain":
                yield self._file(f"-{kind}.txt.gz")
                continue
            url, listing = self._file(f"-{kind}.paths.gz")
            yield url, listing
            for part in listed_paths(listing):
                name = PurePosixPath(part).name
                if not _NAME.fullmatch(name):
                    raise DataError(f"The release lists a part with the odd name {quoted(name)}.")
                yield (self.wanted.mirror or _DATA_SERVER) + part, self.folder / kind / name

    def _require_disk(self, stats: Path, work: Path) -> int | None:
        """Says what the release needs, and returns the size of its download."""
        if not stats.exists():
            say(f"{stats.name} cannot be had, so the disk that the release needs is not known.")
            return None
        counts, folder = read_stats(stats), self.folder
        hosts, links = counts["nodes"], counts["arcs"]
        published, build = (int(hosts * per_host + links * per_link) for per_host, per_link in (_DOWNLOAD, _BUILD))
        if self.wanted.both_levels:
            build = int(build * _BOTH_LEVELS)
        to_come = 0 if self.is_whole() else max(0, published - _size_of(folder))
        say(
            f"{self.release} has {hosts:,} nodes and {links:,} links. It needs about {size_text(to_come)} more "
            f"of disk in {folder}, where it is kept, and {size_text(build)} beside the output while it is built."
        )
        build -= _size_of(work)
        same_disk = folder.stat().st_dev == work.parent.stat().st_dev
        for place, needed in [(folder, to_come + build)] if same_disk else [(folder, to_come), (work.parent, build)]:
            if needed > (free := shutil.disk_usage(place).free):
                raise InputError(
                    f"The disk of {place} has {size_text(free)} free, and {size_text(needed)} are needed. Free some, "
                    "put --cache or the output on another disk, or build one --level, of which domain is the smaller."
                )
        return published


def _fetch(url: str, path: Path, advance: Callable[[int], object]) -> None:
    if path.exists():
        advance(path.stat().st_size)
    else:
        download(url, path, advance)


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
