"""A host's page: who it is, whom else the visitor may have meant, and a tab for each question."""

from collections.abc import Sequence
from dataclasses import replace

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.question import Kind
from wholinks.errors import InputError, UnknownHostError
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.page import charts, evidence, forms, paging, results
from wholinks.page.address import (
    CHARTS,
    SUBJECT,
    Address,
    declared,
    href,
    others_of,
    question_of,
    tab_links,
    view_named,
)
from wholinks.page.citing import CITE
from wholinks.page.nearest import level_asked
from wholinks.page.pickers import link_in, older_picker, release_picker, scope_picker
from wholinks.page.tree import Child, Node, aside, chips, el, figures, link, paragraph
from wholinks.page.watching import watch_offer
from wholinks.questions.history import COUNTS_ONLY, HISTORY, LINKERS
from wholinks.questions.neighbours import INBOUND, OUTBOUND
from wholinks.questions.similar import BY


def host_page(release: OpenRelease, address: Address) -> Query[tuple[str, str, list[Child]]]:
    """The state, the host's name and the elements. What is wrong with a tab's own fields is said in that tab."""
    kind, _ = view_named(address)
    body: list[Child]
    if kind.others and not others_of(address):
        state, body = "ready", [forms.form(kind, address, with_filters=False)]
    else:
        try:
            answer, body = yield from _tab(release, address, kind)
        except (InputError, UnknownHostError) as error:
            if isinstance(error, UnknownHostError) and kind.others is None:
                raise
            state, body = forms.refused(kind, address, error)
        else:
            skip = paging.SKIP_LINK if _has_rows(answer) and address["view"] != CHARTS else None
            return "ready", answer.hosts[0], [skip, *(yield from _head(release, address, answer)), *body]
    name, head = yield from _head_without_answer(release, address, kind)
    as_sites = kind.compares_sites and kind.others and not {"level", "subdomains"} & address.keys()
    invitation = paragraph(kind.others.invitation.format(host=unicode_form(name))) if kind.others else None
    meaning = aside("Each name stands for its whole site here, with all under it.") if as_sites else None
    return state, name, [*head, invitation, meaning, *body]


def first_glance(address: Address) -> Address | None:
    """The parameters to add while the linkers' names are read, which can take many times as long as the counts."""
    is_overview = address.get("view") == HISTORY.name and "host" in address
    if not is_overview or {LINKERS.parameter, COUNTS_ONLY.parameter, CITE} & address.keys():
        return None
    return None if forms.is_filtered(HISTORY, address) else {COUNTS_ONLY.parameter: "1"}


def _head_without_answer(release: OpenRelease, address: Address, kind: Kind) -> Query[tuple[str, list[Child]]]:
    bare = question_of({name: address[name] for name in SUBJECT if name in address})
    try:
        answer = yield from ask(release, replace(bare, limit=0))
    except UnknownHostError as error:
        if error.may_exist or not kind.first_may_be_unknown:
            raise
        return error.hosts[0], [el("h1", {}, unicode_form(error.hosts[0])), release_picker(release, address)]
    return answer.hosts[0], (yield from _head(release, address, answer))


def _tab(release: OpenRelease, address: Address, kind: Kind) -> Query[tuple[Answer, list[Child]]]:
    question = question_of(address)
    if address["view"] == CHARTS:
        answer, drawn = yield from charts.profile(release, address, question)
        return answer, [*results.notes(answer, address), *([drawn] if answer.rows else _rows(release, address, answer))]
    if kind.spans_releases:
        from wholinks.page.history import history_tab  # Few visits need it, and all would wait for it.

        return (yield from history_tab(release, address, question))
    answer = yield from ask(release, question)
    chart = (yield from charts.overlap(release, address, answer)) if kind.compares_sites and kind.others else None
    form = forms.form(
        kind, address, bool(answer.rows or answer.offset), has_evidence=bool(release.graphs[answer.level].evidence)
    )
    opened = yield from evidence.opened_row(release, address, answer)
    return answer, [
        evidence.offer_of_the_page(release, address, answer),
        form if kind.others else None,
        older_picker(release, address, answer.compared_with) if answer.compared_with else None,
        chart and ("div", {"class": "cards"}, chart),
        _likeness_picker(address, answer.by) if answer.by else None,
        ("h2", {}, answer.headline) if _has_rows(answer) else None,
        *results.notes(answer, address),
        None if kind.others else form,
        *_rows(release, address, answer, opened),
    ]


def _has_rows(answer: Answer) -> bool:
    """The host in the middle of a map is not worth a picture by itself."""
    return len(answer.map.hosts) > 1 if answer.map else bool(answer.rows)


def _likeness_picker(address: Address, chosen: str) -> Node | None:
    links = [link(href(address, by=by, offset=""), label, current=by == chosen) for by, label in BY.choices.items()]
    return chips(BY.label, links)


def _rows(release: OpenRelease, address: Address, answer: Answer, opened: Sequence[Child] = ()) -> list[Child]:
    if answer.map:
        from wholinks.page.map_view import map_view  # Few visits need it, and all would wait for it.

        return map_view(answer, address, answer.map) if _has_rows(answer) else results.no_rows(answer, address)
    kind, why_none, hosts_of = answer.question.kind, "", ""
    is_filtered = forms.is_filtered(kind, address)
    if answer.exact and answer.facts and answer.captured and answer.outcome is None and not is_filtered:
        why_none = f"{answer.host} is in this graph, and the list is empty."
        if "out" in kind.directions and answer.in_degree and not answer.out_degree:
            why_none = f"Others link to {answer.host}, but its own pages may never have been crawled."
    is_direct = (kind is INBOUND or kind is OUTBOUND) and "hops" not in address
    if is_direct and answer.level == "domain" and "host" in release.graphs:
        hosts_of = href(address, ("view", "release"), host=answer.hosts[0], subdomains="1") + "&only="
    if not answer.rows:
        return results.no_rows(answer, address, why_none)
    if kind.lists_hosts:
        return results.paged(answer, address, results.table(answer, address, hosts_of, opened))
    table = evidence.table(answer, address, release.site.manifest.get("replay_url", ""))
    return results.paged(answer, address, table)


def _head(release: OpenRelease, address: Address, answer: Answer) -> Query[list[Child]]:
    name, facts = answer.hosts[0], answer.facts
    scope = "whole domain" if answer.level == "domain" else "host"
    shown = unicode_form(name)
    title = el(
        "div",
        {"class": "title"},
        ("h1", {}, shown),
        ("span", {"class": "quiet"}, name) if shown != name else None,
        ("span", {"class": "badge"}, "with subdomains" if answer.joined else scope),
        ("small", {}, results.visit(name, "Visit ↗")),
    )
    numbers = None
    if answer.joined:
        numbers = figures(("hosts joined" if answer.joined > 1 else "host", f"{answer.joined:,}"))
    elif facts:
        graph, level = release.graphs[facts.level], facts.level
        numbers = figures(
            (f"rank of {graph.cut['hosts'] if graph.cut else graph.hosts:,} {level}s", f"{facts.rank:,}"),
            (link_in(facts.in_degree, level), f"{facts.in_degree:,}"),
            (
                f"{level}{'' if facts.out_degree == 1 else 's'} linked to",
                f"{facts.out_degree:,}" if facts.captured else "unknown",
            ),
        )
    elif answer.compared_with or answer.question.kind.spans_releases:
        is_sure = release.graphs[answer.level].has_all_of(name)
        where = "Release" if is_sure else "This site's part of release"
        numbers = aside(f"{where} {release.name} does not have it.")
    return [
        title,
        numbers,
        watch_offer(release, name),
        (yield from scope_picker(release, address, answer)),
        release_picker(release, address, name),
        _tabs(release, address, answer),
    ]


def _tabs(release: OpenRelease, address: Address, answer: Answer) -> Node:
    """A tab that could only refuse is left out, unless it is the one that is open."""
    current, is_known = address["view"], bool(answer.facts or answer.joined)
    links, link_to = [], tab_links(address)
    for view, (kind, tab) in [*declared().views.items(), (CHARTS, view_named({"view": CHARTS}))]:
        if not kind.has_subject:
            continue
        if (kind.compares_releases or kind.spans_releases) and answer.compared_with:
            is_offered = True
        else:
            level = level_asked(release, address, kind)
            is_offered = (is_known or kind.first_may_be_unknown) and kind.can_answer(release, level, answer.hosts[0])
        if is_offered or view == current:
            links.append(link(link_to(view), tab.label, current=view == current))
    return ("nav", {"class": "tabs", "aria-label": "Questions"}, *links)
