"""The site that a bucket holds after a publish: the folder's releases, and those that only the bucket has."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from wholinks.drivers.driver import Driver
from wholinks.errors import InputError
from wholinks.fetch.places import Place
from wholinks.fetch.protocol import Reply, Request
from wholinks.format.manifest import Manifest, Release, data_files
from wholinks.graph import Graph
from wholinks.site import Site
from wholinks_build.hosting.bucket import Bucket
from wholinks_build.hosting.profiles import profile_named
from wholinks_build.pages import PageOptions, site_files
from wholinks_build.site.history import History, merge_releases


def merged_history(published: list[Release], local: list[Release], keep: int | None) -> History:
    earlier = [_renamed(release, local) for release in published]
    names = [release["name"] for release in earlier]
    known = set(names)
    # A release that the folder has below a published one is older than it, and must not pass for the newest.
    for newer, release in pairwise(local):
        if newer["name"] in names and release["name"] not in names:
            at = names.index(newer["name"]) + 1
            names.insert(at, release["name"])
            earlier.insert(at, release)
    history = merge_releases(earlier, [release for release in local if release not in earlier], keep)
    return replace(
        history,
        added=[release["name"] for release in history.releases if release["name"] not in known],
        kept=[name for name in history.kept if name in known],
        removed=[name for name in history.removed if name in known],
    )


def _renamed(release: Release, local: list[Release]) -> Release:
    """`build --drop` blanks a withheld host out of a release's name. It still replaces the release that it was."""

    def sources(of: Release) -> list[str]:
        return [source["sha256"] for source in of["provenance"]["sources"]]

    if all(twin["name"] != release["name"] for twin in local):
        for twin in local:
            pattern = r".+\..+".join(map(re.escape, twin["name"].split("withheld")))
            if sources(twin) == sources(release) and re.fullmatch(pattern, release["name"]):
                return {**release, "name": twin["name"]}
    return release


def pages_for(
    manifest: Manifest, local: Manifest, built: dict[str, bytes], site: Path, bucket: Bucket, templates: Path | None
) -> dict[str, bytes]:
    """The pages for other releases than the folder's, since each has a picker that lists them."""
    driver = _FolderThenBucket(site, local, bucket)

    def render(shown: Manifest) -> dict[str, bytes]:
        opened = Site("")
        opened.use(shown, Place(bucket.url))
        graph = Graph(opened)
        graph.driver = driver
        return dict(site_files(graph, PageOptions(templates))) | profile_named(shown["profile"]).files(shown)

    if any(built.get(name, page) != page for name, page in render(local).items()):
        raise InputError(
            f"The bucket is to hold other releases than {site}, so the pages must be made again, and they come out "
            "differently. Give the --templates that the site was built with, or build it again with this wholinks."
        )
    return render(manifest)


class _FolderThenBucket(Driver):
    def __init__(self, site: Path, local: Manifest, bucket: Bucket) -> None:
        super().__init__()
        self._site, self._at_hand, self._bucket = site, data_files(local["releases"]), bucket

    def send(self, requests: list[Request]) -> list[Reply]:
        return [self._read(request.file.removeprefix(self._bucket.url), request) for request in requests]

    def _read(self, name: str, request: Request) -> Reply:
        if name in self._at_hand:
            return super().send([request._replace(file=str(self._site / name))])[0]
        found = self._bucket.get(name, request.offset, request.length)
        return Reply(200 if request.length is None else 206, found[0]) if found else Reply(404)
