"""An answer's rows as a table, with its headline and its notes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from wholinks.engine.answer import Answer, Note
from wholinks.engine.columns import OF_A_HOST, RANK, Column
from wholinks.engine.links import COUNT
from wholinks.names import unicode_form
from wholinks.page import paging
from wholinks.page.address import OPEN, Address, href, view_named, with_setting
from wholinks.page.evidence import seen
from wholinks.page.tree import Child, Node, aside, chips, each, el, link, link_away, notice, paragraph

# The values of a row's pattern that come before its cells.
_LEADING_VALUES = 4
_WITH_COMMAS = "{:,}".format


def both_forms(host: str) -> str:
    shown = unicode_form(host)
    return host if shown == host else f"{shown} ({host})"


def visit(host: str, text: str) -> Node:
    return link_away(f"https://{host}/", text, f"Visit {host}")


def table(answer: Answer, address: Address, hosts_of: str = "", opened: Sequence[Child] = ()) -> Node:
    """`hosts_of`, followed by a row's domain, is the link to those of its hosts that make it a row.

    `opened` goes under the row that the address opens.
    """
    # A column that the tab fixes would say the same in every row.
    rows, fixed = answer.rows, view_named(address)[1].options
    extra = [column for column in answer.columns if column not in OF_A_HOST and column.name not in fixed]
    has_evidence = COUNT in extra
    if has_evidence:
        extra = [COUNT] if any(rows.column("count")) else []
    is_past = fixed.get("change") == "lost"
    cells = [*(column for column in extra if not column.under_name), *OF_A_HOST[1:]]
    headings = tuple("Rank then" if is_past and column is RANK else column.heading for column in cells)
    head, pattern = _shape(answer.level, headings, hosts_of)
    hosts = rows.hosts
    names = [unicode_form(host) if host and "xn--" in host else host for host in hosts]
    remarks = [""] * len(hosts)
    if len(cells) < len(answer.columns) - 1 or names != hosts:
        under = [_shown(column, rows.column(column.name), "") for column in extra if column.under_name]
        if has_evidence:
            under.append(list(map(seen, rows.column("first_seen"), rows.column("last_seen"), strict=True)))
            under.append(["not followed" if follow is False else "" for follow in rows.column("follow")])
        under.insert(0, [host if name != host else "" for host, name in zip(hosts, names, strict=True)])
        remarks = [" · ".join(filter(None, pieces)) for pieces in zip(*under, strict=True)]
    shown = [_shown(column, rows.column(column.name), "-") for column in cells]
    values = list(zip(hosts, names, remarks, _links(answer, address), *shown, strict=True))
    if None in hosts:
        body = [
            _bad_line(answer, at, len(cells)) if row[0] is None else each(pattern, [row])
            for at, row in enumerate(values)
        ]
    elif COUNT in extra:
        body = list(_rows_that_open(answer, address, pattern, values, opened))
    else:
        body = [each(pattern, values)]
    caption = el("caption", {}, f"Ranks and counts are those of release {answer.compared_with}.") if is_past else None
    return el("table", {"class": "extra"} if len(cells) >= len(OF_A_HOST) else {}, caption, head, ("tbody", {}, *body))


def _rows_that_open(
    answer: Answer, address: Address, plain: Node, values: list[Any], opened: Sequence[Child]
) -> Iterator[Node]:
    """The count of a row that has pages is a link that opens it, or closes it again."""
    tag, attributes, name, _, *cells = plain
    closed = href(address, open="")

    def pattern(is_open: bool) -> Node:
        count = f"{{{_LEADING_VALUES}}}"
        toggle = {"href": closed if is_open else f"{closed}&{OPEN}={{0}}", "aria-expanded": str(is_open).lower()}
        opener = ("a", {**toggle, "aria-label": f"{count}: the backlinks of {{1}}"}, count)
        return (tag, attributes, name, el("td", {}, opener), *cells)

    states = [
        bool(opened and host == address[OPEN]) if listed else None
        for host, listed in zip(answer.rows.hosts, answer.rows.column("listed"), strict=True)
    ]
    for is_open, run in groupby(zip(states, values, strict=True), itemgetter(0)):
        yield each(plain if is_open is None else pattern(is_open), [row for _, row in run])
        if is_open:
            yield el("tr", {"class": "opened"}, el("td", {"colspan": str(len(cells) + 2)}, *opened))


def _shown(column: Column, values: list[Any], if_none: str) -> list[str]:
    if column in OF_A_HOST and None not in values:
        return list(map(_WITH_COMMAS, values))
    return [if_none if value is None else column.shown(value) for value in values]


def after_the_host(address: Address, level: str | None) -> str:
    """The parameters that follow a row's host in the link that opens it."""
    return href(address, ("release",), level="domain" if level == "domain" else "").replace("?", "&").rstrip("&")


def _links(answer: Answer, address: Address) -> list[str]:
    """The parameters that open each row."""
    rows = answer.rows
    rest = {level: after_the_host(address, level) for level in ("host", "domain", None)}
    if "instead" not in rows.columns:
        return [f"host={host}{rest[answer.level]}" for host in rows.hosts]
    ends = zip(rows.hosts, rows.column("instead"), rows.column("level"), strict=True)
    return [f"host={instead or host}{rest[level]}" for host, instead, level in ends]


def _bad_line(answer: Answer, row: int, cells: int) -> Node:
    line, status = (answer.rows.column(name)[row] for name in ("input", "status"))
    return el("tr", {}, el("td", {"colspan": str(cells + 2)}, line[:200], el("small", {}, status)))


@lru_cache(16)
def _shape(level: str, headings: tuple[str, ...], hosts_of: str) -> tuple[Node, Node]:
    """The head, and the pattern of a row. Its values are the host, its name, a remark, its link, then the cells."""
    labels: list[Child] = [level.title(), *headings, el("span", {"class": "unseen"}, "Visit")]
    opener = ("a", {"class": "opener", "href": hosts_of + "{0}", "aria-label": "Which hosts under {1}"}, "Which hosts")
    host = link("?{3}", "{1}")
    name = el("td", {}, el("div", {}, host, opener) if hosts_of else host, el("small", {}, "{2}"))
    cells = [el("td", {}, f"{{{_LEADING_VALUES + place}}}") for place in range(len(headings))]
    row = el("tr", {"data-host": "{0}"}, name, *cells, el("td", {}, visit("{0}", "↗")))
    return el("thead", {}, el("tr", {}, *[el("th", {}, label) for label in labels])), row


def notes(answer: Answer, address: Address) -> list[Child]:
    return [_note(note, address) for note in answer.remarks]


def _note(note: Note, address: Address) -> Node:
    if note.kind == "meaning":
        return aside(note.text)
    further = note.further and link(href(with_setting(address, note.further)), "Look further")
    offers = [
        link(
            href(with_setting(address, offer.setting), host=offer.host, offset=""),
            both_forms(offer.host),
        )
        for offer in note.offers
    ]
    return el(
        "div",
        {"class": "notice partial"},
        paragraph(note.text, further and " ", further),
        chips("Did you mean", offers),
    )


def rows(answer: Answer, address: Address) -> list[Child]:
    """The table, or else the headline in the place of one."""
    return paged(answer, address, table(answer, address)) if answer.rows else no_rows(answer, address)


def paged(answer: Answer, address: Address, shown: Node) -> list[Child]:
    return [paging.above(answer, address), shown, paging.below(answer, address)]


def no_rows(answer: Answer, address: Address, why_none: str = "") -> list[Child]:
    if answer.offset and answer.found != 0:
        start = link(href(address, offset=""), "Go to its start")
        return [notice("empty", ("h2", {}, "The list ends before this page"), paragraph(start))]
    return [notice("empty", ("h2", {}, answer.headline), paragraph(why_none) if why_none else None)]
