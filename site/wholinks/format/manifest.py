"""`wholinks.json`: the one file of a site that changes, and that says which data files make it up."""

import json
import re
from binascii import crc32
from collections.abc import Iterator, Mapping
from typing import Any, Final, NamedTuple, NotRequired, TypedDict

from wholinks.errors import DataError, quoted
from wholinks.format.layout import DIRECTIONS, FORMAT, STREAMS, TABLES, shard_name
from wholinks.provenance import Cut, Level, Provenance

LARGEST_MANIFEST = 64 << 20
LARGEST_SHARD = 64 << 20
MOST_WATCHED = 100
MOST_RIVALS = 20
# The members that are the publisher's own words.
TEXTS: Final = ("title", "description", "creator", "license")
REPLAY_URL = r"https?://[^\s/\\?#@{}]+/[^\s\\]*\{url\}[^\s\\]*"


class Shards(TypedDict):
    sizes: list[int]
    crc32: list[int]


class Build(TypedDict):
    """A folder of immutable files."""

    id: str
    extension: str
    streams: dict[str, Shards]


class EvidenceEntry(TypedDict):
    backlinks: int
    listed: int
    """Those that are more than counted."""


class GraphEntry(TypedDict):
    level: Level
    hosts: int
    links: int
    ranking: str
    cut: NotRequired[Cut]
    evidence: NotRequired[EvidenceEntry]
    card_hosts: int
    card_group: int
    data: Build


class Release(TypedDict):
    name: str
    named: NotRequired[bool]
    """The name was chosen, not made from those of the sources."""
    date: NotRequired[str]
    """Only where it was given. `release_date` works out the others."""
    provenance: Provenance
    graphs: list[GraphEntry]
    suffixes: Build
    boot: list[str]
    """The files that a reader loads whole before its first question."""


class Settings(TypedDict, total=False):
    """The options that the site's next build starts from."""

    level: str
    rank_by: str
    templates: str
    """A digest of them, which only the machine that was given them can resolve."""


class Watched(TypedDict):
    """A site that has plain files of its own."""

    site: str
    rivals: list[str]


class Manifest(TypedDict):
    wholinks: int
    title: str
    description: str
    creator: str
    license: str
    base_url: str
    data_url: str
    replay_url: NotRequired[str]
    profile: str
    settings: NotRequired[Settings]
    watch: NotRequired[list[Watched]]
    releases: list[Release]
    """The newest first."""


class DataFile(NamedTuple):
    name: str
    size: int
    crc32: int


def stream_files(build: Build, stream: str) -> list[DataFile]:
    shards = build["streams"][stream]
    return [
        DataFile(shard_name(build["id"], stream, number, build["extension"]), size, checksum)
        for number, (size, checksum) in enumerate(zip(shards["sizes"], shards["crc32"], strict=True))
    ]


def build_files(build: Build) -> Iterator[DataFile]:
    for stream in build["streams"]:
        yield from stream_files(build, stream)


def builds_of(release: Release) -> list[Build]:
    return [*(graph["data"] for graph in release["graphs"]), release["suffixes"]]


def data_files(releases: list[Release]) -> dict[str, DataFile]:
    return {file.name: file for release in releases for build in builds_of(release) for file in build_files(build)}


def withholds(releases: list[Release]) -> bool:
    return any(release["provenance"].get("withholds") for release in releases)


def has_evidence(release: Release) -> bool:
    return any("evidence" in graph for graph in release["graphs"])


def takes_down(before: list[Release], after: list[Release]) -> bool:
    """Whether the data that is replaced may hold what must no longer be published: withheld hosts, or evidence."""
    bare = {release["name"] for release in after if not has_evidence(release)}
    return withholds(after) or any(has_evidence(release) and release["name"] in bare for release in before)


def _canonical(value: Mapping[str, Any]) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def dump_manifest(manifest: Manifest) -> bytes:
    return _canonical({**manifest, "checksum": crc32(_canonical(manifest))})


def parse_manifest(text: bytes, where: str) -> Manifest:
    try:
        found = json.loads(text)
        if found["wholinks"] > FORMAT:
            raise NewerFormatError(
                f"{where} is in format {found['wholinks']}, and this wholinks reads format {FORMAT}. "
                f"It needs a wholinks that reads format {found['wholinks']}."
            )
        if found.pop("checksum") != crc32(_canonical(found)):
            raise ValueError("its checksum is wrong, so it was edited or damaged")
        _check(found, _MANIFEST, "the manifest")
        _check_references(found)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DataError(f"{where} is not a whole wholinks manifest: {cause}.") from None
    manifest: Manifest = found
    return manifest


class NewerFormatError(DataError):
    """Data written by a later version."""


_COUNT = range(1 << 63)
_SHARDS = {"sizes": [range(1, LARGEST_SHARD + 1)], "crc32": [range(1 << 32)]}


def _build(*streams: str) -> dict[str, Any]:
    return {"id": "[0-9a-f]{16}", "extension": r"\.[a-z]{1,8}", "streams": dict.fromkeys(streams, _SHARDS)}


_URL = r"(https?://[^\s\\]+/)?"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
# It becomes part of a path.
_WATCHED_NAME = r"(?=.{1,253}$)[a-z0-9_-]+(\.[a-z0-9_-]+)*"
_MANIFEST = {
    "wholinks": range(1, FORMAT + 1),
    **dict.fromkeys((*TEXTS, "profile"), str),
    "settings?": {"level?": str, "rank_by?": str, "templates?": "[0-9a-f]{32}"},
    "watch?": [{"site": _WATCHED_NAME, "rivals": [r"[a-z0-9_.:\[\]-]{1,253}"]}],
    "base_url": _URL,
    "data_url": _URL,
    "replay_url?": REPLAY_URL,
    "releases": [
        {
            "name": str,
            "named?": bool,
            "date?": "[0-9]{4}(-[0-9]{2}){0,2}",
            "provenance": {
                "sources": [{"name": str, "bytes": _COUNT, "sha256": "[0-9a-f]*"}],
                "skipped?": [str],
                "first_capture?": _DATE,
                "last_capture?": _DATE,
                "since?": _DATE,
                "until?": _DATE,
                "commoncrawl?": str,
                "icann_domains?": bool,
                "kinds?": [str],
                "edits?": str,
                "withholds?": bool,
            },
            "graphs": [
                {
                    "level": "host|domain",
                    "hosts": range(1, 1 << 32),
                    "links": _COUNT,
                    "ranking": str,
                    "cut?": {
                        "kind": "top|around",
                        "hosts": _COUNT,
                        "links": _COUNT,
                        "sites?": [str],
                        "all_links?": bool,
                    },
                    "evidence?": {"backlinks": _COUNT, "listed": _COUNT},
                    "card_hosts": range(1, 1 << 16),
                    "card_group": range(1, 1 << 16),
                    "data": _build(*STREAMS, *(f"{stream}?" for stream in ("tables", "offsets", *TABLES))),
                }
            ],
            "suffixes": _build("suffixes"),
            "boot": [str],
        }
    ],
}


def _check(value: Any, shape: Any, name: str) -> None:
    """A shape is a dict of shapes (`key?` is optional), a list of one, a range, a pattern or a type."""
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            if not key.endswith("?") or key[:-1] in value:
                _check(value[key.removesuffix("?")], inner, key)
    elif isinstance(shape, list) and isinstance(value, list):
        for item in value:
            _check(item, shape[0], name)
    elif not (
        (isinstance(shape, range) and type(value) is int and value in shape)
        or (isinstance(shape, str) and isinstance(value, str) and re.fullmatch(shape, value))
        or type(value) is shape
    ):
        raise ValueError(f"{name} cannot be {quoted(value)}")


def _check_references(manifest: Manifest) -> None:
    if not manifest["releases"]:
        raise ValueError("it has no release")
    for release in manifest["releases"]:
        streams = [stream for build in builds_of(release) for stream in build["streams"].items()]
        if not release["graphs"] or not all(
            name.isalpha() and (shards["sizes"] or name in DIRECTIONS) for name, shards in streams
        ):
            raise ValueError("a release lacks its data")
        for graph in release["graphs"]:
            if "evidence" in graph and not graph["data"]["streams"].keys() >= {"tables", "offsets"}:
                raise ValueError("a graph lacks its evidence")
        if not data_files([release]).keys() >= set(release["boot"]):
            raise ValueError("a boot file is not among the data files")
