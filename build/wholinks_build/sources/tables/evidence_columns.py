"""Decides which of a table's columns say more of a link than its two hosts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from wholinks_build.sources.tables import advertools
from wholinks_build.sources.tables.dates import date_columns, is_yearly_table
from wholinks_build.sources.tables.head import Head
from wholinks_build.sources.tables.hosts import host_in
from wholinks_build.sources.tables.ratings import RATING_NAMES
from wholinks_build.sources.tables.values import LINK, count_of, kind_of, number_in, rel_in_words, truth, whole_number
from wholinks_build.sources.texts import hostless

Role = Literal[
    "anchor",
    "alt",
    "type",
    "redirect",
    "frame",
    "rel",
    "nofollow",
    "sponsored",
    "ugc",
    "follow",
    "first",
    "last",
    "count",
    "weight",
]
KIND_ROLES: tuple[Role, ...] = ("type", "redirect", "frame")
DATE_ROLES: tuple[Role, ...] = ("first", "last")
REL_ROLES: tuple[Role, ...] = ("rel", "nofollow", "sponsored", "ugc", "follow")
_IN_WORDS: dict[str, tuple[Role, ...]] = {
    "anchors": ("anchor", "alt"),
    "kinds": KIND_ROLES,
    "rel": REL_ROLES,
    "dates": DATE_ROLES,
    "counts": ("count", "weight"),
}
# Only the exports of backlink tools have these.
_OF_AN_EXPORT = {"referringpageurl", "urlfrom", "lostlink", "newlink", "flagnofollow", "firstindexeddate", "linkstate"}
_OF_AN_EXPORT |= {name for names in RATING_NAMES.values() for name in names}
_OUR_OWN = ["host", "sourceurl", "targeturl", "anchor", "kind", "rel", "firstseen", "lastseen"]


def _mostly(test: Callable[[str], object]) -> Callable[[list[str]], bool]:
    return lambda cells: 4 * sum(bool(test(cell)) for cell in cells) >= 3 * len(cells)


def _has_no_fractions(cells: list[str]) -> bool:
    numbers = (number_in(cell.replace(",", ".")) or 0.0 for cell in cells)
    return all(number.is_integer() and number >= 0 for number in numbers) and _mostly(whole_number)(cells)


def _is_flag(cell: str) -> bool:
    """advertools joins those of a page."""
    return truth(cell.partition("@@")[0]) is not None or bool(rel_in_words(cell))


def _is_url(cell: str) -> bool:
    return "/" in cell and host_in(cell) is not None and bool(hostless(cell))


_are_flags = _mostly(_is_flag)
# Each role's names, in the order in which they are trusted, and what the column's first cells must be like.
_NAMES: dict[Role, tuple[tuple[str, ...], Callable[[list[str]], bool] | None]] = {
    "anchor": (("anchor", "anchortext", "linkanchor", "linktext", advertools.ANCHORS), None),
    "alt": (("alt", "alttext", "imagealt"), None),
    "type": (("kind", "linkkind", "linktype", "type"), lambda cells: any(kind_of(cell, LINK) for cell in cells)),
    "redirect": (("flagredirect", "isredirect", "redirect", "301"), _are_flags),
    "frame": (("flagframe", "isframe", "frame"), _are_flags),
    "rel": (("rel", "linkrel"), None),
    "nofollow": (("nofollow", "isnofollow", "flagnofollow", "onlyrelnofollow", advertools.NOFOLLOW), _are_flags),
    "sponsored": (("sponsored", "issponsored", "flagsponsored"), _are_flags),
    "ugc": (("ugc", "isugc", "flagugc"), _are_flags),
    "follow": (("follow", "dofollow", "isdofollow", "followed"), _are_flags),
    "count": (
        ("count", "linkcount", "backlinks", "linkstotarget", "extbacklinks", "links"),
        _mostly(lambda cell: count_of(cell) or cell.strip() == "0"),
    ),
    "weight": (("weight",), _has_no_fractions),
}


@dataclass(frozen=True)
class EvidenceColumns:
    roles: dict[Role, int] = field(default_factory=dict)
    url_ends: int = 0
    """So many of the link's ends, from the source on, are taken as URLs where they are more than hosts."""
    shows_urls: bool = False
    """The first rows have some."""
    usual_kind: int = 0
    """That of a row which names none, as a place in `KIND_CODES`."""
    is_export: bool = False
    """Of a backlink tool."""
    is_our_own: bool = False

    @property
    def knows_kinds(self) -> bool:
        return bool(self.usual_kind) or "type" in self.roles

    @property
    def in_words(self) -> list[str]:
        """What the table has."""
        found = [word for word, roles in _IN_WORDS.items() if self.roles.keys() & set(roles)]
        return ["pages", *found] if self.shows_urls else found

    def only(self, roles: tuple[Role, ...]) -> EvidenceColumns:
        return replace(self, roles={role: at for role, at in self.roles.items() if role in roles})


def evidence_columns(head: Head, ends: list[int], has_urls: bool) -> EvidenceColumns:
    """Without `has_urls` the ends are nodes, and a URL that names one is not the page that links."""
    found = {role: head.find(names, ends, fits) for role, (names, fits) in _NAMES.items()}
    found["first"], found["last"] = date_columns(head, ends)
    if is_yearly_table(head, ends):
        found["count"] = 3
    if found["anchor"] is None:
        # Semrush's `Text` is a flag.
        found["anchor"] = head.find(("text",), ends, lambda cells: not _are_flags(cells))
    if has_urls and all(map(_is_url, head.column(ends[0]))):
        found["count"] = found["weight"] = None  # A row with a page is one backlink.
    if found["count"] is not None:
        found["weight"] = None
    roles = {role: at for role, at in found.items() if at is not None}
    if "type" in roles and not roles.keys() & set(REL_ROLES) and any(map(rel_in_words, head.column(roles["type"]))):
        roles["follow"] = roles["type"]
    is_our_own = head.names == _OUR_OWN
    is_export = not _OF_AN_EXPORT.isdisjoint(head.names)
    lists_hyperlinks = advertools.LINKS in head.names or bool(roles.keys() & {"anchor", "nofollow", "follow"})
    is_of_links = is_export or (lists_hyperlinks and "type" not in roles and not is_our_own)
    if is_our_own:
        roles["type"] = _OUR_OWN.index("kind")
    cells = [cell for at in ends for cell in head.column(at)] if has_urls else []
    return EvidenceColumns(
        roles,
        url_ends=len(ends) if has_urls else 0,
        shows_urls=any(map(_is_url, cells)),
        usual_kind=LINK if is_of_links else 0,
        is_export=is_export,
        is_our_own=is_our_own,
    )
