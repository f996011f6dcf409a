"""The site that a bucket holds after a publish: the folder's releases, and those that only the bucket has."""

from collections.abc import Mapping
from pathlib import Path

from wholinks.errors import InputError
from wholinks.format.manifest import Manifest, Release, data_files, withholds
from wholinks.reader import SiteReader
from wholinks_build.hosting.bucket import Bucket
from wholinks_build.output.assembly import pages_of
from wholinks_build.output.history import History
from wholinks_build.output.watching import watched_names
from wholinks_build.prerender.templates import Templates


def open_merged(manifest: Manifest, at_hand: Mapping[str, Path], bucket: Bucket) -> SiteReader:
    """It reads each data file from this machine if it is `at_hand`, and otherwise from the bucket."""

    def read(name: str, offset: int, length: int | None) -> bytes | None:
        if name not in at_hand:
            found = bucket.get(name, offset, length)
            return found[0] if found else None
        with at_hand[name].open("rb") as file:
            file.seek(offset)
            return file.read(length)

    return SiteReader.from_manifest(manifest, bucket.url, read)


def needs_drop_list(published: list[Release], history: History) -> bool:
    """Whether the bucket could end with a withheld host. Even a folder built with --drop may have an old list."""
    if withholds(published):
        return not data_files(history.releases).keys() <= data_files(published).keys()
    return withholds(history.releases) and bool(history.kept)


def may_watch_withheld(published: Manifest, local: Manifest) -> bool:
    """Whether the watched sites come from the one, and may name a host that only the other withholds."""
    if "watch" in local:
        return withholds(published["releases"]) and not watched_names(local) <= watched_names(published)
    return withholds(local["releases"]) and bool(watched_names(published))


def pages_for(
    merged: SiteReader, local: SiteReader, built: Mapping[str, bytes], templates: Templates
) -> dict[str, bytes]:
    """The pages for other releases than the folder's, since each has a picker that lists them."""
    if any(built.get(name, page) != page for name, page in pages_of(local, templates).items()):
        raise InputError(
            "The bucket is to hold other releases than the folder, so the pages must be made again, and they come out "
            "differently. Give the --templates that the site was built with, or build it again with this wholinks."
        )
    return pages_of(merged, templates)
