"""Where a graph came from and how it was ranked and cut, as an index and a site's manifest record it."""

from typing import Literal, NotRequired, TypedDict, get_args

Level = Literal["host", "domain"]
LEVELS: tuple[Level, ...] = get_args(Level)


class SourceFile(TypedDict):
    name: str
    """The base name, never a path."""
    bytes: int
    sha256: str


class Provenance(TypedDict):
    sources: list[SourceFile]
    skipped: NotRequired[list[str]]
    """Base names of the damaged archives that were left out."""
    first_capture: NotRequired[str]
    last_capture: NotRequired[str]
    """Dates, as YYYY-MM-DD."""
    since: NotRequired[str]
    until: NotRequired[str]
    """Only the rows of these days and those between were taken, as for one period of --split-by."""
    commoncrawl: NotRequired[str]
    """The id of the Common Crawl release."""
    icann_domains: NotRequired[bool]
    """The source was folded into domains already, by the ICANN section of the Public Suffix List alone."""
    kinds: NotRequired[list[str]]
    """Only references of these kinds were counted."""
    edits: NotRequired[str]
    """Links were added or removed since the sources were read. Other edits give other hex digits."""
    withholds: NotRequired[bool]
    """It was built with a list of hosts to leave out. Nothing says which."""


class Cut(TypedDict):
    """The graph is part of a larger one, which has `hosts` and `links`."""

    kind: Literal["top", "around"]
    hosts: int
    links: int
    sites: NotRequired[list[str]]
    """Those that it holds with all their subdomains and all their links."""
    all_links: NotRequired[bool]
    """It has every link among its hosts, which a cut of the kind `top` has without saying so."""


def has_all_links(cut: Cut | None) -> bool:
    """Whether a graph has every link among the hosts that it holds."""
    return cut is None or cut["kind"] == "top" or cut.get("all_links", False)
