"""Decides which of a table's columns hold a link's ends.

Names decide the direction. Only a table without a header is taken to run from left to right.
"""

import re
from dataclasses import dataclass

from wholinks.errors import InputError, quoted
from wholinks_build.sources.options import SourceOptions
from wholinks_build.sources.tables import advertools
from wholinks_build.sources.tables.evidence_columns import DATE_ROLES, KIND_ROLES, EvidenceColumns, evidence_columns
from wholinks_build.sources.tables.head import (
    LINK,
    PAGE,
    SOURCE,
    TARGET,
    Head,
    NoColumnsError,
    is_number,
    looks_like_host,
    plain,
)
from wholinks_build.sources.tables.looks import what_it_looks_like
from wholinks_build.sources.tables.plausible import holds_links
from wholinks_build.sources.tables.ratings import RatingColumn, rating_column
from wholinks_build.sources.tables.table import HEAD_ROWS, Layout, Table

# In the order in which they are trusted: a link that came back may keep the date on which it was lost.
_LOST = ("lostlink", "islost", "flagdeleted", "loststatus", "lostreason", "lost", "datelost", "lostdate", "linklost")
_STATE = ("linkstatus", "linkstate")
_ID = re.compile(r"id|nodeid|node|index|vertex|name|")
_LABEL = ("label", "host", "hostname", "domain", "url", "name")
# The first lines of SNAP's and KONECT's undirected graphs.
_UNDIRECTED = re.compile(r"(?i)#\s*undirected graph|%\s*sym\b")
_NO_DIRECTION = "its header does not say which way the links run"


@dataclass(frozen=True)
class LinkColumns:
    layout: Layout
    """It wants the source, the target if there is one, evidence and ratings, and last any marks of lost links."""
    has_target: bool
    lost: str | None
    """That column's plain name."""
    marks_lost: bool
    """It has such a column, even if that is not read."""
    numbered: bool
    """The ends are numbers rather than names."""
    url_ends: tuple[int, ...]
    """The ends, 0 for the source and 1 for the target, that are mostly absolute URLs. Others there may be relative."""
    doubtful_header: bool
    """The first row was passed over for its looks alone."""
    joined: bool
    """A target's cell holds all the links of its page."""
    evidence: EvidenceColumns
    """Those of its columns that the options need."""
    offers: list[str]
    """What evidence the table has, in the summary's words."""
    rating: RatingColumn | None

    def name(self, at: int) -> str:
        header = self.layout.header
        return quoted(header[at]) if header and header[at] else f"column {at + 1}"

    def __str__(self) -> str:
        source, *target = map(self.name, self.layout.wanted[: self.layout.ends])
        return f"from {source} to {target[0] if target else '--target'}"


def link_columns(table: Table, options: SourceOptions) -> LinkColumns | None:
    """None if the table has a header and no rows."""
    chosen = options.columns or table.columns
    head = Head(table, chosen or ())
    if not head.rows and len(table.head) < HEAD_ROWS:
        return None
    if chosen:
        ends = [head.pick(name) for name in chosen if name]
        if len(set(ends)) < len(ends):
            raise head.refusal("the source and the target are the same column")
    else:
        ends = _by_names(head, options) if head.header else _by_values(head, options)
        if not holds_links(head, ends, options.names is not None):
            raise _no_links(head)
    if len(ends) < 2 and options.target is None:
        raise head.refusal(
            "it has no target column", "If it lists the linkers of one host, --target HOST supplies that."
        )
    if not options.columns and _is_undirected(head):
        raise head.refusal("its edges are undirected, so it does not say who links to whom")
    marks = next((name for name in _LOST + _STATE if name in head.names), None)
    lost = None if options.keep_lost or options.looks_back else marks
    has_urls = not (table.columns or options.names)
    found = evidence_columns(head, ends, has_urls)
    if options.kinds and not found.knows_kinds:
        raise InputError(
            f"{head.label}: it does not say which kind each link is, so --kinds cannot choose among them. "
            "Leave --kinds out, or give the table a column `kind` that holds link, resource or redirect."
        )
    if options.date_option and found.roles.keys().isdisjoint(DATE_ROLES):
        raise InputError(
            f"{head.label}: it has no column of dates, which {options.date_option} needs. Its header must call one "
            "`date`, `year`, `timestamp`, `first seen` or `last seen`."
        )
    evidence = found if options.evidence else found.only(DATE_ROLES + (KIND_ROLES if options.kinds else ()))
    rating = rating_column(head, ends)
    wanted = [*ends, *sorted(set(evidence.roles.values())), *([rating.at] if rating else [])]
    wanted += [head.names.index(lost)] if lost else []
    sample = head.column(ends[0])
    return LinkColumns(
        head.layout(wanted, len(ends)),
        has_target=len(ends) == 2,
        lost=lost,
        marks_lost=marks is not None,
        numbered=bool(sample) and all(map(is_number, sample)),
        url_ends=tuple(end for end, at in enumerate(ends) if has_urls and head.holds_urls(at)),
        doubtful_header=bool(chosen and head.header and not head.is_known),
        joined=len(ends) == 2 and (advertools.LINKS in head.names or advertools.joins_links(head.column(ends[1]))),
        evidence=evidence,
        offers=found.in_words,
        rating=rating,
    )


def _no_links(head: Head) -> NoColumnsError:
    return head.refusal(
        "it is no link list: no two columns hold hosts, or plain pairs of ids. "
        f"It looks like {what_it_looks_like(head.body)}",
        "If two of its columns are links all the same, give --columns SOURCE,TARGET, by name or by number from 1.",
    )


def _is_undirected(head: Head) -> bool:
    if "type" in head.names and "undirected" in map(plain, head.column(head.names.index("type"))):
        return True
    return any(_UNDIRECTED.match(" ".join(comment)) for comment in head.comments)


def _by_names(head: Head, options: SourceOptions) -> list[int]:
    if advertools.PAGE in head.names and advertools.LINKS in head.names:
        return [head.names.index(advertools.PAGE), head.names.index(advertools.LINKS)]
    target_given = options.target is not None
    # A column of IP addresses describes the host beside it, unless its name makes it an end.
    hosts = [at for at in head.hosts if not head.holds_addresses(at)] or head.hosts
    # Where hosts could give the links, a column of words is no end whatever its name, as Moz's `Origin` is not.
    only_hosts = not options.names and len(hosts) >= (1 if target_given else 2)
    source, target = _matching(head, SOURCE, only_hosts), _matching(head, TARGET, only_hosts)
    if (
        source in hosts
        and target is not None
        and not head.column(target)
        and _matching(head, LINK, only_hosts) in hosts
    ):
        target = None  # It is the attribute that may hold `_blank`.
    if source is None or target is None:
        page, link = _matching(head, PAGE, only_hosts), _matching(head, LINK, only_hosts)
        if source is None and (target is not None or link is not None):
            source = page
        if target is None and source is not None and not target_given:
            if link in head.hosts:
                target = link
            elif page != source and page in head.hosts:
                target = page
            # To some a backlink is the page that links, and to others the link that stands on it.
            if target is not None and "backlink" in head.names[source]:
                raise head.refusal(_NO_DIRECTION)
    if source is not None and target is not None:
        return [source, target]
    if target is None and source is not None and (target_given or len(hosts) < 2):
        return [source]
    if target is None and len(hosts) == 1:
        return hosts
    raise head.refusal(_NO_DIRECTION) if len(hosts) > 1 or target in hosts else _no_links(head)


def _matching(head: Head, pattern: re.Pattern[str], only_hosts: bool) -> int | None:
    """The one column of such a name. Among several, hosts beat other values, and URLs beat domains."""
    found = [at for at, name in enumerate(head.names) if pattern.fullmatch(name)]
    found = [at for at in found if not (only_hosts and head.holds_words(at))]
    found = [at for at in found if at in head.hosts] or found
    found = [at for at in found if "url" in head.names[at]] or found
    if len(found) > 1:
        raise head.refusal("several columns could be the same end of a link")
    return found[0] if found else None


def _by_values(head: Head, options: SourceOptions) -> list[int]:
    if len(head.hosts) > 2 or any(len(row) > 2 and all(map(looks_like_host, row)) for row in head.rows):
        raise head.refusal("it has no header, and more than two columns hold hosts")
    named = [at for at in head.hosts if not head.holds_addresses(at)]
    if options.target is not None and len(named) == 1:
        return named  # A column of IP addresses describes the linker beside it.
    for comment in head.comments:
        words = [plain(word) for word in " ".join(comment).split()]
        ends = [kind for word in words for kind in (SOURCE, TARGET) if kind.fullmatch(word)]
        if len(head.hosts) != 1 and ends == [TARGET, SOURCE] and len(words) <= head.width + 1:
            raise head.refusal("a comment names the target first, but does not fit the columns")
    return head.hosts or [0, 1]


def node_columns(table: Table, must_be_hosts: bool = False) -> Layout:
    """It wants the id and then the name."""
    head = Head(table)
    labels = [head.names.index(name) for name in _LABEL if name in head.names]
    label = next((at for at in labels + head.hosts if at in head.hosts), labels[0] if labels else 1)
    ids = [at for at, name in enumerate(head.names) if _ID.fullmatch(name) and at != label]
    ids.sort(key=lambda at: head.names[at] != "id")
    if table.named and head.names[0] == "name" and (0 in head.hosts or not ids):
        return head.layout([0, 0])
    if head.width < 2:
        raise head.refusal("a table of names needs two columns", "Give each row an id and a host name.")
    labelled = head.column(label)
    if must_be_hosts and label not in head.hosts and not all(map(is_number, labelled)):
        raise NoColumnsError(
            f"{head.label}: its nodes are not labelled with hosts or URLs, but such as {quoted(labelled[0])}. "
            "--names FILE gives a host for each id."
        )
    first_other = 1 if label == 0 else 0
    return head.layout([ids[0] if ids else first_other, label])
