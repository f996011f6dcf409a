"""A watched site's report, and its short list for other sites to embed."""

from dataclasses import replace
from typing import NamedTuple

from wholinks.engine.answer import Answer
from wholinks.graph.rows import Row
from wholinks.names import unicode_form
from wholinks.page import evidence, results
from wholinks.page.address import Address, changed, href
from wholinks.page.citing import dated
from wholinks.page.history import history_charts
from wholinks.page.map_view import still_map
from wholinks.page.timeline import Axis
from wholinks.page.tree import Bar, Child, Node, aside, bar_chart, chips, el, figures, link, link_away, paragraph
from wholinks.page.watching import folder_of
from wholinks.questions.comparing import LOST_NOTE
from wholinks.questions.history import COUNTS_ONLY
from wholinks.rankings import Ranking
from wholinks.reports.findings import MOST_LINKERS, MOST_RELEASES, MOST_ROWS, Count, Findings, Rivalry
from wholinks.wording import counted

_EMBEDDED_ROWS = 10


class Detail(NamedTuple):
    rows: int
    releases: int
    mapped: int


# A report takes the first that keeps it small.
DETAILS = (
    Detail(MOST_ROWS, MOST_RELEASES, 40),
    Detail(MOST_ROWS, MOST_RELEASES, 25),
    Detail(10, 16, 20),
    Detail(10, 12, 12),
    Detail(3, 6, 5),
)


def report(found: Findings, drawn: Answer | str | None, detail: Detail) -> list[Node]:
    def listing(heading: str, view: str, answer: Answer | str | None) -> Node | None:
        return _section(heading, *_listing(answer, found.scope.address(found.site, view), detail.rows))

    parts = [
        _head(found),
        _section("Over time", *_trend(found, detail.releases), style="trends"),
        _section("Best linkers", *_best(found, detail.rows)),
        listing("New linkers", "new", found.new),
        listing("Lost linkers", "lost", found.lost),
        _section("Against its rivals", *_rivalry(found.site, found.rivalry, detail.rows)) if found.rivalry else None,
        listing("Anchor texts", "anchors", found.anchors),
        _section("Map of the linkers", *_map(drawn)),
        _section("About these figures", *_about(found), style="about"),
    ]
    return [part for part in parts if part]


def _section(heading: str, *children: Child, style: str = "") -> Node | None:
    return el("section", {"class": style} if style else {}, ("h2", {}, heading), *children) if any(children) else None


def _head(found: Findings) -> Node:
    linkers, level = found.linkers, found.scope.level
    count = Count.of(linkers)
    numbers = [(f"linking {level}{'' if count == (1, True) else 's'}", str(count))]
    for word, answer in (("new", found.new), ("lost", found.lost)):
        if isinstance(answer, Answer):
            numbers.append((f"{word} since {answer.compared_with}", str(Count.of(answer))))
    rows = found.history.results if found.history else []
    if rows and rows[-1].rank:
        whose = "best rank" if (linkers.joined or 0) > 1 else "rank"
        numbers.append((f"{whose} among {counted(rows[-1].graph_size, level)}", f"#{rows[-1].rank:,}"))
    ascii_name = f" · {linkers.host}" if found.name != linkers.host else ""
    return el(
        "header",
        {},
        ("h1", {}, f"Who links to {found.name}"),
        aside(f"Release {dated(found.release)}{ascii_name}"),
        figures(*numbers),
        el("p", {"class": "lead"}, f"{linkers.headline}.", _change(rows) if linkers.exact else None),
        *_notes(linkers),
    )


def _change(rows: list[Row]) -> str | None:
    if len(rows) < 2 or rows[-1].in_degree is None or rows[-2].in_degree is None:
        return None
    change = rows[-1].in_degree - rows[-2].in_degree
    amount = f"{abs(change):,} {'more' if change > 0 else 'fewer'} than" if change else "as many as"
    return f" That is {amount} in {rows[-2].release}."


def _notes(answer: Answer) -> list[Node]:
    """Without the offers to look further, which need the live page."""
    return [
        el("p", {"class": "notice partial"}, f"Partial. {note.text}") if note.makes_partial else aside(note.text)
        for note in answer.remarks
        if note != LOST_NOTE
    ]


def _trend(found: Findings, most: int) -> list[Child]:
    history = found.history
    if history is None or len(history) < 2:
        return []
    axis = Axis.of(found.release.site.with_level(history.level)[-most:])
    shown = replace(history, rows=history.rows[-most:])
    return [
        aside(f"The newest {len(shown)} releases.") if len(history) > most or len(shown) == MOST_RELEASES else None,
        *history_charts(found.release, found.scope.address(found.site, "history"), shown, axis),
        *_notes(_as_charted(history)),
    ]


def _as_charted(history: Answer) -> Answer:
    """With all the new and lost known, only visits are in doubt. The chart shows none unless some are counted."""
    if history.question.own[COUNTS_ONLY.name]:
        return history
    if any(row.lost is None or row.unvisited for row in history.results[1:]):
        return history
    return replace(history, remarks=[note for note in history.remarks if not note.makes_partial])


def _best(found: Findings, most: int) -> list[Child]:
    """The head of the report has this answer's headline and notes."""
    linkers = replace(found.linkers, rows=found.linkers.rows[:most])
    if not linkers.rows:
        return []
    which = f"The best {len(linkers)}" if linkers.exact else f"The best {len(linkers)} that are known"
    summary = paragraph(f"{which}, by rank.") if len(linkers) < len(found.linkers) else None
    return [summary, results.table(linkers, found.scope.address(found.site, "in"))]


def _listing(answer: Answer | str | None, address: Address, most: int) -> list[Child]:
    if not isinstance(answer, Answer):
        return [el("p", {"class": "notice partial"}, answer) if answer else None]
    shown = replace(answer, rows=answer.rows[:most])
    address = changed(address, since=answer.compared_with or "")
    is_shortened = answer.more or len(shown) < len(answer)
    summary = paragraph(f"{answer.headline}.", f" These are the first {len(shown)}." if is_shortened else None)
    if not shown.rows:
        return [summary, *_notes(answer)]
    table = results.table(shown, address) if answer.question.kind.lists_hosts else evidence.table(shown, address, "")
    return [summary, *_notes(answer), table]


def _rivalry(site: str, rivalry: Rivalry, most: int) -> list[Child]:
    bars = [Bar(unicode_form(answer.hosts[0]), *Count.of(answer)) for answer in rivalry.linkers]
    chart = bar_chart(f"{rivalry.scope.level.title()}s linking in", bars)
    return [chart, *_listing(rivalry.gap, rivalry.scope.address(site, "gap"), most)]


def _map(answer: Answer | str | None) -> list[Child]:
    if not isinstance(answer, Answer) or not answer.map or len(answer.map.hosts) < 2:
        return []
    return [paragraph(f"{answer.headline}."), *_notes(answer), *still_map(answer, answer.map)]


def _about(found: Findings) -> list[Child]:
    level, folder = found.scope.level, folder_of(found.site)
    ranking = Ranking.labelled(found.release.graphs[level].entry["ranking"])
    files = {"linkers.csv": "Linkers as CSV", "linkers.json": "Linkers as JSON", "new.atom": "Feed of new linkers"}
    links = [link(folder + file, text) for file, text in files.items()]
    return [
        aside(
            f"A linker is a {level} with at least one link to {found.name}. ",
            f"Rank 1 is the best, by {ranking.in_words}. A crawl sees only part of the web. ",
            LOST_NOTE.text if found.lost else None,
            f" The CSV and JSON files hold the best {MOST_LINKERS:,} linkers." if found.linkers.more else None,
        ),
        chips("", [*links, link(href(found.scope.address(found.site, "")), "Explore the links")]),
    ]


def embedded_list(found: Findings) -> list[Node]:
    linkers = found.linkers
    items = [
        el("li", {"data-host": host}, link_away(f"https://{host}/", unicode_form(host)))
        for host in linkers.rows.hosts[:_EMBEDDED_ROWS]
    ]
    source = link(folder_of(found.site) + "index.html", "Full report")
    return [
        ("h1", {}, linkers.headline),
        *([el("ol", {}, *items)] if items else []),
        aside(source, f" · Release {found.release.name}"),
    ]
