"""What each kind of host needs of a site, and how much it can take."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from wholinks.errors import InputError, quoted
from wholinks.format.manifest import Manifest
from wholinks.info import size_text

IMMUTABLE = "public, max-age=31536000, immutable"

_SMALLEST_SHARD = 64 << 10
_LARGEST_SHARD = 8 << 20
_UNLIMITED = 1 << 62
# Room for the runtime and the most pre-rendered pages that a site gets.
_PAGE_BYTES = 60 * 10**6
_PAGE_FILES = 2_100

_HEADERS = f"""/data/*
  Cache-Control: {IMMUTABLE}, no-transform
  Access-Control-Allow-Origin: *
/runtime/*
  Cache-Control: {IMMUTABLE}
/watch/*
  Access-Control-Allow-Origin: *
/wholinks.json
  Cache-Control: no-cache
""".encode()
_NOT_FOUND = b'<!doctype html>\n<html lang="en"><title>Not found</title><h1>Not found</h1></html>\n'
_CORS_RULE = {"AllowedOrigins": ["*"], "AllowedMethods": ["GET"], "AllowedHeaders": ["range"], "MaxAgeSeconds": 86400}


@dataclass(frozen=True)
class Profile:
    name: str
    extension: str = ".bin"
    largest_shard: int = _LARGEST_SHARD
    shards: int = 256
    """About how many to cut a graph into. Small shards keep a site usable where ranges are ignored."""
    most_bytes: int = _UNLIMITED
    most_files: int = _UNLIMITED
    host_files: Mapping[str, bytes] = field(default_factory=dict)
    is_bucket: bool = False
    hides_html: bool = False
    """It redirects `page.html` to `page`, and `index.html` to its folder."""

    def page_path(self, file: str) -> str:
        """Where the host serves that page without a redirect, relative to the site."""
        if not self.hides_html:
            return file
        is_index = f"/{file}".endswith("/index.html")
        return file.removesuffix("index.html" if is_index else ".html")

    def shard_size(self, graph_bytes: int) -> int:
        """A power of two, so that a small change in the estimate changes nothing."""
        # A graph far beyond the host's room is only built with --data-url, so for another host.
        largest = self.largest_shard if graph_bytes < 2 * self.most_bytes else _LARGEST_SHARD
        return min(largest, max(_SMALLEST_SHARD, 1 << (graph_bytes // self.shards).bit_length()))

    def fits(self, size: int, files: int) -> bool:
        return self._share(size, files) >= 1

    def require_room(self, size: int, files: int, hosts: int) -> None:
        """Refuse a site of that many bytes and files, whose largest graph has `hosts`, if the host cannot take it."""
        if self.fits(size, files):
            return
        limit = size_text(self.most_bytes)
        if self.most_files < _UNLIMITED:
            limit += f" in {self.most_files:,} files"
        # The best hosts have more than their share of the links.
        top = max(1, int(float(f"{hosts * self._share(size, files) / 4:.1g}")))
        raise InputError(
            f"The site's data comes to about {size_text(size)} in {files:,} files, and {self.name} has room for "
            f"{limit}, pages included. About --top {top} would fit. Or keep fewer releases with --keep, build one "
            "--level, or put the data in a bucket with --data-url or --host r2."
        )

    def files(self, manifest: Manifest) -> dict[str, bytes]:
        """The files that the host itself reads, and the rule that a bucket needs to serve another host's page."""
        if self.is_bucket and manifest["data_url"]:
            return {"cors.json": json.dumps({"CORSRules": [_CORS_RULE]}, indent=2).encode()}
        return dict(self.host_files)

    def _share(self, size: int, files: int) -> float:
        """How much of that data there is room for."""
        return min((self.most_bytes - _PAGE_BYTES) / max(size, 1), (self.most_files - _PAGE_FILES) / max(files, 1))


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("generic"),
        # It gzips every other kind of file, and then cuts ranges from the gzipped bytes.
        Profile("github-pages", extension=".gz", most_bytes=10**9, host_files={".nojekyll": b""}),
        # It ignores ranges, so every read costs a whole shard. Without 404.html a missing file gives the front page.
        Profile(
            "cloudflare-pages",
            largest_shard=256 << 10,
            shards=4096,
            most_bytes=4 * 10**9,
            most_files=20_000,
            host_files={"_headers": _HEADERS, "404.html": _NOT_FOUND},
            hides_html=True,
        ),
        # Its ranges are not documented, so shards are small enough to do without.
        Profile("netlify", shards=4096, host_files={"_headers": _HEADERS}),
        Profile("s3", shards=64, is_bucket=True),
        Profile("r2", is_bucket=True),
    )
}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"There is no host profile {quoted(name)}. Choose from {', '.join(PROFILES)}.")
    return PROFILES[name]
