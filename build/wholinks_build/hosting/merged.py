"""The site that a bucket holds after a publish: the folder's releases, and those that only the bucket has."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wholinks.client import Client
from wholinks.drivers.driver import Driver
from wholinks.errors import InputError
from wholinks.fetch.protocol import Reply, Request
from wholinks.format.manifest import Manifest, Release, withholds
from wholinks_build.hosting.bucket import CONNECTIONS, Bucket
from wholinks_build.output.assembly import pages_of
from wholinks_build.output.history import History, same_sources
from wholinks_build.prerender.templates import Templates


def open_merged(manifest: Manifest, at_hand: Mapping[str, Path], bucket: Bucket) -> Client:
    """It reads each data file from this machine if it is `at_hand`, and otherwise from the bucket."""
    return Client.from_manifest(manifest, bucket.url, _DiskThenBucket(at_hand, bucket))


def needs_drop_list(published: list[Release], history: History) -> bool:
    """Whether the bucket could end with a withheld host. Only what was built with --drop needs no second look."""
    if not withholds([*published, *history.releases]):
        return False
    if history.kept or not all(withholds([release]) for release in history.releases):
        return True
    # A folder that has more of the same sources than the bucket may have been built with an older list.
    return any(
        withholds([old]) and same_sources(old, new) and new["graphs"][0]["hosts"] > old["graphs"][0]["hosts"]
        for old in published
        for new in history.releases
    )


def pages_for(merged: Client, local: Client, built: Mapping[str, bytes], templates: Templates) -> dict[str, bytes]:
    """The pages for other releases than the folder's, since each has a picker that lists them."""
    if any(built.get(name, page) != page for name, page in pages_of(local, templates).items()):
        raise InputError(
            "The bucket is to hold other releases than the folder, so the pages must be made again, and they come out "
            "differently. Give the --templates that the site was built with, or build it again with this wholinks."
        )
    return pages_of(merged, templates)


class _DiskThenBucket(Driver):
    def __init__(self, at_hand: Mapping[str, Path], bucket: Bucket) -> None:
        super().__init__()
        self._at_hand, self._bucket = at_hand, bucket

    def send(self, requests: list[Request]) -> list[Reply]:
        with ThreadPoolExecutor(CONNECTIONS) as threads:
            return list(threads.map(self._read, requests))

    def _read(self, request: Request) -> Reply:
        name = request.file.removeprefix(self._bucket.url)
        if name in self._at_hand:
            return super().send([request._replace(file=str(self._at_hand[name]))])[0]
        found = self._bucket.get(name, request.offset, request.length)
        return Reply(200 if request.length is None else 206, found[0]) if found else Reply(404)
