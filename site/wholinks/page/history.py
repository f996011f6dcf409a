"""The History tab: charts with a table of the releases, or a strip for each linker."""

from collections.abc import Sequence
from dataclasses import replace

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.question import Question
from wholinks.engine.suggestions import relatives
from wholinks.fetch.query import Query, both
from wholinks.graph.releases import OpenRelease
from wholinks.graph.rows import Row
from wholinks.names import unicode_form
from wholinks.page import forms, paging, results
from wholinks.page.address import Address, changed, href, in_view
from wholinks.page.history_charts import changes_chart, figure, legend, linkers_chart, rank_chart, top_share
from wholinks.page.timeline import Axis, strip
from wholinks.page.tree import Child, Node, aside, chips, el, link, paragraph
from wholinks.questions.comparing import WWW_NOTE
from wholinks.questions.diff import FOLD_WWW
from wholinks.questions.history import COUNTS_ONLY, HISTORY, LINKERS

_FIRST_STRIPS = 10
_BLANK = "-"


def history_tab(release: OpenRelease, address: Address, question: Question) -> Query[tuple[Answer, list[Child]]]:
    by_linker = question.own[LINKERS.name]
    asked = question if by_linker else replace(question, limit=None, offset=0)
    # The head of the page needs the relatives, and here they cost no round of their own.
    answer, _ = yield from both(ask(release, asked), relatives(release, address["host"]))
    releases = release.site.with_level(answer.level)
    axis = Axis.of(releases)
    modes = [
        link(href(address, linkers="", offset=""), "Each release", current=not by_linker),
        link(_all_linkers(address), "Each linker", current=by_linker),
    ]
    form = forms.form(HISTORY, address)
    if not by_linker:
        return answer, [chips("", modes, "chips modes"), *(yield from _overview(release, address, answer, axis, form))]
    listing = results.rows(answer, address) if not answer.rows else _paged_strips(release, address, answer, axis)
    heading = el("h2", {}, answer.headline) if answer.rows else None
    return answer, [chips("", modes, "chips modes"), heading, *results.notes(answer, address), form, *listing]


def _all_linkers(address: Address) -> str:
    return href(_with_changes(address), linkers="1", offset="")


def _with_changes(address: Address) -> Address:
    return changed(address, **{COUNTS_ONLY.parameter: ""})


def _point(answer: Answer, pinned: Address, row: Row) -> str:
    """The host's linkers in that release, which may have it only with `www.`, or only without."""
    is_one_host = answer.level == "host" and answer.joined is None
    return href(in_view(pinned, "in"), host=row.best_host if is_one_host and row.best_host else pinned["host"])


def _targets(release: OpenRelease, address: Address, answer: Answer) -> tuple[list[str], list[tuple[str, str]]]:
    """For each release, the link to its linkers, and those to its new and its lost ones."""
    rows = answer.results
    # The lists behind the figures must be of the same graphs and names as the figures.
    scope = changed(address, level="domain" if answer.level == "domain" else address.get("level", ""))
    pinned = [changed(scope, release="" if row.release == release.site.names[0] else row.release) for row in rows]
    points = [_point(answer, there, row) for there, row in zip(pinned, rows, strict=True)]
    folded = {FOLD_WWW.parameter: "1" if WWW_NOTE in answer.remarks else ""}
    compared = [
        changed(there, since=since, **folded)
        for there, since in zip(pinned, ["", *answer.rows.column("release")], strict=False)
    ]
    lists = [(href(in_view(there, "new")), href(in_view(there, "lost"))) for there in compared]
    return points, lists


def history_charts(release: OpenRelease, address: Address, answer: Answer, axis: Axis) -> list[Child]:
    """With a gap in the place of the new and the lost, where those were not counted."""
    rows, (points, lists) = answer.results, _targets(release, address, answer)
    return [
        linkers_chart(axis, rows, points, answer.level),
        None if answer.question.own[COUNTS_ONLY.name] else changes_chart(axis, rows, lists),
        rank_chart(axis, rows, points),
        None if axis.is_time else aside("The releases are evenly spaced here, and not by date."),
    ]


def _overview(
    release: OpenRelease, address: Address, answer: Answer, axis: Axis, form: Node | None
) -> Query[list[Child]]:
    rows, question = answer.results, answer.question
    has_changes = not question.own[COUNTS_ONLY.name]
    points, lists = _targets(release, address, answer)
    count_them = link(href(_with_changes(address)), "Count them")
    uncounted = figure("New and lost", paragraph("These are not counted yet. ", count_them))
    strips = None
    # Lists that were too long to compare are too long to draw unasked.
    if has_changes and not (answer.capped and None in answer.rows.column("new")[1:]):
        own = {**question.own, LINKERS.name: True}
        strips = _first_strips(
            release, address, (yield from ask(release, replace(question, own=own, limit=_FIRST_STRIPS))), axis
        )
    linkers, changes, *rest = history_charts(release, address, answer, axis)
    notes = list(zip(answer.remarks, results.notes(answer, address), strict=True))
    return [
        ("h2", {}, answer.headline),
        _where_it_is(rows, points),
        *(shown for note, shown in notes if note.makes_partial),
        form,
        linkers,
        changes if has_changes else uncounted,
        *rest,
        *(shown for note, shown in notes if not note.makes_partial),
        strips,
        paging.above(answer, address),
        _releases_table(answer, rows, points, lists if has_changes else None),
    ]


def _where_it_is(rows: Sequence[Row], points: Sequence[str]) -> Node | None:
    """Said only where it is surely absent from some release, and none leaves it in doubt."""
    having = [link(target, row.release) for row, target in zip(rows, points, strict=True) if row.best_host]
    if len(having) == len(rows) or not all(row.best_host or row.absent for row in rows):
        return None
    if len(having) == 1:
        return paragraph("It is only in release ", having[0], ".")
    return paragraph(f"It is in {len(having):,} of them, first in ", having[0], " and last in ", having[-1], ".")


def _number(value: int | None, target: str = "") -> Node:
    text = _BLANK if value is None else f"{value:,}"
    return ("td", {}, link(target, text) if target and value else text)


def _releases_table(
    answer: Answer, rows: Sequence[Row], points: Sequence[str], lists: Sequence[tuple[str, str]] | None
) -> Node:
    headings = [
        "Release",
        "Rank",
        "In the top",
        "Linking in",
        "Linked to",
        *(["New", "Lost", "Unvisited"] if lists else []),
    ]
    body: list[Node] = []
    for at, row in enumerate(rows):
        is_there = row.best_host is not None
        date = el("small", {}, row.date) if row.date and row.date not in row.release else None
        name = el("th", {"scope": "row"}, link(points[at], row.release) if is_there else row.release, date)
        if row.absent:
            figures: list[Node] = [("td", {"class": "absent"}, "absent"), _number(None)]
        elif row.rank is None:
            figures = [_number(None), _number(None)]
        else:
            rank = el("td", {}, f"{row.rank:,} ", ("span", {"class": "quiet"}, f"of {row.graph_size:,}"))
            figures = [rank, ("td", {}, top_share(row.rank, row.graph_size))]
        figures += [_number(row.in_degree), _number(row.out_degree)]
        if lists:
            figures += [_number(row.new, lists[at][0]), _number(row.lost, lists[at][1]), _number(row.unvisited)]
        body.append(("tr", {"aria-current": "true"} if row.release == answer.release else {}, name, *figures))
    return (
        "table",
        {"class": "own releases"},
        ("caption", {"class": "unseen"}, "The figures of the charts, for each release"),
        ("thead", {}, ("tr", {}, *[("th", {"scope": "col"}, heading) for heading in headings])),
        ("tbody", {}, *body),
    )


def _first_strips(release: OpenRelease, address: Address, answer: Answer, axis: Axis) -> Node | None:
    if not answer.rows:
        return None
    every = "See them all" if answer.total is None else f"See all {answer.total:,}"
    is_by_name = answer.question.order == "name"
    return figure(
        "Linkers, by name" if is_by_name else "The longest-standing linkers",
        *_strips(release, answer, axis),
        chips("", [link(_all_linkers(address), every)]) if answer.more else None,
    )


def _paged_strips(release: OpenRelease, address: Address, answer: Answer, axis: Axis) -> list[Child]:
    return [paging.above(answer, address), *_strips(release, answer, axis), paging.below(answer, address)]


def _strips(release: OpenRelease, answer: Answer, axis: Axis) -> list[Child]:
    names = [each.name for each in release.site.with_level(answer.level)]
    level = "domain" if answer.level == "domain" else ""
    body: list[Node] = []
    for row in answer:
        # A linker is opened where it was last seen, since later releases may not have it.
        last = [name for name, state in zip(names, row.presence, strict=True) if state][-1]
        target = href({"host": row.host, "level": level, "release": "" if last == release.site.names[0] else last})
        span = f"First in {row.first_release or 'an unknown release'}, last in {row.last_release or 'an unknown one'}"
        count = f"{row.releases:,}" if row.releases else f"{row.presence.count(True):,}+"
        body.append(
            (
                "tr",
                {"data-host": row.host},
                ("th", {"scope": "row"}, link(target, unicode_form(row.host))),
                ("td", {"title": span}, strip(axis, row.presence), ("span", {"class": "unseen"}, span)),
                ("td", {}, count),
            )
        )
    captions = ("svg", {"class": "strip", "height": "16", "aria-hidden": "true"}, *axis.captions(12))
    head = (
        ("th", {"scope": "col"}, answer.level.title()),
        ("th", {"scope": "col"}, captions, ("span", {"class": "unseen"}, "First and last release")),
        ("th", {"scope": "col"}, "Releases"),
    )
    has_unknown = any(None in presence for presence in answer.rows.column("presence"))
    return [
        legend(linked="Links", unlinked="Does not", unknown="Not known") if has_unknown else None,
        ("table", {"class": "own strips"}, ("thead", {}, ("tr", {}, *head)), ("tbody", {}, *body)),
    ]
