"""Fetches a release into a cache, where its files are the only record of what is done.

A release that is cut as it streams needs no copy, so without room for one its large files stay on the server.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from wholinks.errors import DataError, InputError, quoted
from wholinks.format.dates import common_crawl_date
from wholinks.info import size_text
from wholinks.provenance import Level
from wholinks_build.sources.commoncrawl.release import ReleaseFiles, listed_paths, read_stats
from wholinks_build.sources.commoncrawl.text import Published
from wholinks_build.sources.commoncrawl.transfer import FEW_TRIES, MissingError, RemoteFile, UnreachableError, download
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
_BOTH_LEVELS, _DOMAIN_SHARES = 1.7, (0.5, 0.75)
# Bytes a host while a release streams, besides the cut itself.
_STREAMING = 2
# A copy that is only a convenience may take up to this share of the free disk.
_MOST_FOR_A_COPY = 0.5

type Fetched = Path | ReleaseFiles[Published]


def fetch_release(name: str, wanted: Wanted, cache: Path, work: Path) -> Fetched:
    """The folder that holds the release's graph, or the files to stream. `work` is where the build will need room."""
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


def _fetch_latest(wanted: Wanted, cache: Path, work: Path) -> Fetched:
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


def require_ranks(name: str, wanted: Wanted, cache: Path) -> None:
    """Raises `MissingError` while Common Crawl has not published them."""
    _require(*_Graph(name, wanted, cache).ranks)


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

    @property
    def ranks(self) -> tuple[str, Path]:
        return self._file("-ranks.txt.gz")

    def is_begun(self) -> bool:
        return any(self.folder.rglob("*.gz"))

    def is_whole(self) -> bool:
        """Whether all vertices and edges are there."""
        return all(path.exists() for _, path in self._parts())

    def fetch(self, work: Path) -> Fetched:
        url, stats = self._file(".stats")
        if not stats.exists():
            # Without it there is one check less, and the build is the same.
            with suppress(MissingError, UnreachableError):
                download(url, stats, tries=FEW_TRIES)
        streams = self.wanted.streams(self.level) and self._has_ranks()
        size = self._size_if_streamed(stats, work) if streams else self._require_disk(stats, work)
        if streams and size is None:
            return self._on_the_server(stats)
        with progress("Downloading", size) as bar:
            for url, path in self._parts():
                _fetch(url, path, bar.update)
            if self.wanted.given_ranks:
                self._try_ranks(lambda url, path: _fetch(url, path, bar.update))
        return self.folder

    def _has_ranks(self) -> bool:
        # A release that is not there at all is missing its vertices, and not just its ranks.
        _require(*next(self._parts()))
        return self._try_ranks(_require, quiet=True)

    def _try_ranks(self, attempt: Callable[[str, Path], None], quiet: bool = False) -> bool:
        url, path = self.ranks
        try:
            attempt(url, path)
        except (MissingError, UnreachableError) as error:
            # Another order from one month to the next would be a wrong result, so only a sure 404 is let pass.
            if not (isinstance(error, MissingError) and error.is_certain):
                raise DataError(f"{error} Try again, or give --rank-by pagerank to do without it.") from None
            if not quiet:
                say(f"Going on without {path.name}, which the next build asks for again. {error}")
            return False
        return True

    def _on_the_server(self, stats: Path) -> ReleaseFiles[Published]:
        """What the cache holds already is read from there."""
        parts: dict[str, list[Published]] = {"vertices": [], "edges": []}
        for kind, files in parts.items():
            for url, path in self._parts(kind):
                if path.name.endswith(".paths.gz"):
                    _fetch(url, path, int)
                else:
                    files.append(_wherever(url, path))
        ranks = _wherever(*self.ranks)
        known = stats if stats.exists() else None
        return ReleaseFiles(self.release, self.level, parts["vertices"], parts["edges"], ranks, known, listed=True)

    def _file(self, ending: str) -> tuple[str, Path]:
        name = f"{self.release}-{self.level}{ending}"
        server = self.wanted.mirror or _DATA_SERVER
        return f"{server}projects/hyperlinkgraph/{self.release}/{self.level}/{name}", self.folder / name

    def _parts(self, *kinds: str) -> Iterator[tuple[str, Path]]:
        """The URL and the place of each file of vertices and edges. A list is read once the caller has gone past it."""
        for kind in kinds or ("vertices", "edges"):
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

    def _size_if_streamed(self, stats: Path, work: Path) -> int | None:
        """Says what the release needs, and returns the size of its download if there is room to keep that."""
        if not stats.exists():
            say(f"{stats.name} cannot be had, so the release's size is not known. It is read without being kept.")
            return None
        hosts, links = _counts(stats)
        published, scratch = _bytes(_DOWNLOAD, hosts, links), hosts * _STREAMING
        to_come = self._to_come(published)
        if lack := self._lack(0, scratch, work):
            raise InputError(f"{lack} Free some, or put the output on another disk.")
        if self._lack(int(to_come / _MOST_FOR_A_COPY), scratch, work):
            say(
                f"{self.release} has {hosts:,} nodes and {links:,} links. There is too little room to keep its "
                f"{size_text(published)} in {self.folder}, so it is cut as it arrives, and most of it comes twice."
            )
            return None
        self._say_needs(hosts, links, to_come, scratch)
        return published

    def _require_disk(self, stats: Path, work: Path) -> int | None:
        """Says what the release needs, and returns the size of its download."""
        if not stats.exists():
            say(f"{stats.name} cannot be had, so the disk that the release needs is not known.")
            return None
        hosts, links = _counts(stats)
        published, build = _bytes(_DOWNLOAD, hosts, links), _bytes(_BUILD, hosts, links)
        if self.wanted.both_levels:
            build = int(build * _BOTH_LEVELS)
        to_come = self._to_come(published)
        self._say_needs(hosts, links, to_come, build)
        if lack := self._lack(to_come, build, work):
            smaller = self._level_that_fits(hosts, links, work) if self.level == "host" else ""
            raise InputError(f"{lack} {smaller}Free some, or put --cache or the output on another disk.")
        return published

    def _level_that_fits(self, hosts: int, links: int, work: Path) -> str:
        """As a sentence, if there is one."""
        if replace(self.wanted, level="host").streams("host") and self.wanted.both_levels:
            if self._lack(0, hosts * _STREAMING, work):
                return ""
            return "--level host fits, and so does --level domain: --around cuts one level as it streams. "
        if not self._lack(self._to_come(_bytes(_DOWNLOAD, hosts, links)), _bytes(_BUILD, hosts, links), work):
            return "--level host fits. "
        domains = hosts * _DOMAIN_SHARES[0], links * _DOMAIN_SHARES[1]
        if not self._lack(_bytes(_DOWNLOAD, *domains), _bytes(_BUILD, *domains), work):
            return "--level domain should fit. "
        return ""

    def _to_come(self, published: int) -> int:
        has_ranks = self.ranks[1].exists() or not self.wanted.given_ranks
        return 0 if self.is_whole() and has_ranks else max(0, published - _size_of(self.folder))

    def _say_needs(self, hosts: int, links: int, to_come: int, build: int) -> None:
        say(
            f"{self.release} has {hosts:,} nodes and {links:,} links. It needs about {size_text(to_come)} more "
            f"of disk in {self.folder}, where it is kept, and {size_text(build)} beside the output while it is built."
        )

    def _lack(self, to_come: int, build: int, work: Path) -> str | None:
        """A sentence on the disk that is too small, if one is."""
        folder, build = self.folder, max(0, build - _size_of(work))
        same_disk = folder.stat().st_dev == work.parent.stat().st_dev
        for place, needed in [(folder, to_come + build)] if same_disk else [(folder, to_come), (work.parent, build)]:
            if needed > (free := shutil.disk_usage(place).free):
                return f"The disk of {place} has {size_text(free)} free, and {size_text(needed)} are needed."
        return None


def _counts(stats: Path) -> tuple[int, int]:
    counts = read_stats(stats)
    return counts["nodes"], counts["arcs"]


def _bytes(rates: tuple[float, float], hosts: float, links: float) -> int:
    return int(hosts * rates[0] + links * rates[1])


def _wherever(url: str, path: Path) -> Published:
    return path if path.exists() else RemoteFile(url)


def _require(url: str, path: Path) -> None:
    if not path.exists():
        RemoteFile(url).require()


def _fetch(url: str, path: Path, advance: Callable[[int], object]) -> None:
    if path.exists():
        advance(path.stat().st_size)
    else:
        download(url, path, advance)


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
