"""A site with a driver that does its I/O. The Python API stands on this, and it is all that the builder sees."""

import os
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Self

from wholinks.drivers.driver import CallbackDriver, Driver, ReadFile
from wholinks.drivers.locating import locate
from wholinks.errors import DataError
from wholinks.fetch.fetcher import Traffic
from wholinks.fetch.places import Place
from wholinks.fetch.protocol import Request
from wholinks.fetch.query import Query
from wholinks.format.manifest import DataFile, Manifest, Release
from wholinks.graph.releases import OpenRelease
from wholinks.site import Site


class SiteReader:
    """One thread at a time may use it."""

    def __init__(self, site: Site, driver: Driver, release: str | None = None) -> None:
        self._site, self._driver = site, driver
        self.release = release
        """The name of the release that it was opened at, if not the newest."""
        site.releases.open(release)

    @classmethod
    def open(cls, location: str | os.PathLike[str], release: str | None = None) -> Self:
        """A folder, a URL or a snapshot. `SITE#NAME` or `release` picks a release."""
        (site, named), driver = locate(os.fspath(location)), Driver()
        driver.run(site.open())
        return cls(site, driver, release or named)

    @classmethod
    def from_manifest(cls, manifest: Manifest, base: str, read: ReadFile | None = None) -> Self:
        """A site whose manifest is not in its place yet. Its data files lie under `base`, or come from `read`."""
        site = Site(base)
        site.use(manifest, Place(base))
        return cls(site, CallbackDriver(base, read) if read else Driver())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver.close()

    @property
    def location(self) -> str:
        """A ZIP, or else a folder or URL with its last slash."""
        return self._site.location

    @property
    def manifest(self) -> Manifest:
        return self._site.releases.manifest

    @property
    def place(self) -> Place:
        """Where the data files lie."""
        return self._site.releases.place

    @property
    def traffic(self) -> Traffic:
        """The rounds, requests and bytes since it was opened."""
        return self._site.fetcher.traffic

    def open_release(self, entry: Release | None = None) -> OpenRelease:
        """The one that it was opened at, or any whose data lies here, whatever the manifest calls it."""
        releases = self._site.releases
        return releases.open(self.release) if entry is None else OpenRelease(releases, entry)

    def ask[T](self, query: Callable[[OpenRelease], Query[T]], release: str | None = None) -> T:
        """If the site was rebuilt meanwhile, the query runs again on the new build."""
        return self._driver.run(self._site.ask(query, release or self.release))

    def run[T](self, query: Query[T]) -> T:
        """Unlike `ask`, this never moves on to a newer build."""
        return self._driver.run(self._site.fetcher.run(query))

    def each[T](self, queries: Iterable[Query[T]]) -> Iterator[T]:
        return map(self.run, queries)

    def read_files(self, files: Sequence[DataFile]) -> Iterator[bytes]:
        """Whole data files, asked for at once and checked against the manifest."""
        requests = []
        for file in files:
            location, offset = self.place.locate(file.name)
            requests.append(Request(location, offset or 0, None if offset is None else file.size, file.size))
        for file, request, reply in zip(files, requests, self._driver.send(requests), strict=True):
            intact = partial(_intact, file, where := self.place.describe(file.name))
            try:
                yield intact(reply.body)
            except DataError:
                # The fetcher knows what each kind of failure means, and whether to try again.
                yield self._driver.run(self._site.fetcher.read(request._replace(fresh=True), where, intact))


def _intact(file: DataFile, where: str, body: bytes) -> bytes:
    if len(body) != file.size:
        raise DataError(f"{where} is damaged: it does not have the {file.size:,} bytes that the manifest lists.")
    if crc32(body) != file.crc32:
        raise DataError(f"{where} is damaged: its checksum is not the manifest's.")
    return body
