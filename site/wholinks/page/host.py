"""A host's page: who it is, whom else the visitor may have meant, and a tab for each question."""

from dataclasses import replace

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.asking import ask
from wholinks.engine.question import Kind
from wholinks.errors import InputError, UnknownHostError
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.page import charts, forms, results
from wholinks.page.address import CHARTS, SUBJECT, Address, declared, href, others_of, question_of, view_named
from wholinks.page.pickers import older_picker, release_picker
from wholinks.page.problems import problem
from wholinks.page.tree import Child, Node, aside, chips, el, figures, link, paragraph
from wholinks.wording import counted


def host_page(release: OpenRelease, address: Address) -> Query[tuple[str, str, list[Child]]]:
    """The state, the host's name and the elements. What is wrong with a tab's own fields is said in that tab."""
    kind, _ = view_named(address)
    state, message = "ready", None
    if kind.others is None or others_of(address):
        try:
            answer, body = yield from _tab(release, address, kind)
            return state, answer.hosts[0], [*_head(release, address, answer), *body]
        except (InputError, UnknownHostError) as error:
            if isinstance(error, UnknownHostError) and kind.others is None:
                raise
            state, message = problem(error, address, "h2")
    bare = question_of({name: address[name] for name in SUBJECT if name in address})
    head: list[Child]
    try:
        answer = yield from ask(release, replace(bare, limit=0))
    except UnknownHostError as error:
        if error.may_exist or not kind.first_may_be_unknown:
            raise
        name, head = error.hosts[0], [el("h1", {}, unicode_form(error.hosts[0]))]
    else:
        name, head = answer.hosts[0], _head(release, address, answer)
    as_sites = kind.compares_sites and kind.others and not {"level", "subdomains"} & address.keys()
    is_filtered = any(name in address for name in forms.filter_parameters(kind))
    body = [
        paragraph(kind.others.invitation.format(host=name)) if kind.others else None,
        aside("Each name stands for its whole site here, with all under it.") if as_sites else None,
        forms.other_hosts(kind, address),
        forms.filters(kind, address) if is_filtered else None,
        message,
    ]
    return state, name, [*head, *body]


def _tab(release: OpenRelease, address: Address, kind: Kind) -> Query[tuple[Answer, list[Child]]]:
    question = question_of(address)
    if address["view"] == CHARTS:
        answer, drawn = yield from charts.profile(release, question)
        return answer, [*results.notes(answer, address), *([drawn] if answer.rows else _rows(answer, address))]
    answer = yield from ask(release, question)
    chart = (yield from charts.overlap(release, answer)) if kind.compares_sites and kind.others else None
    has_rows = answer.rows or answer.offset or any(name in address for name in forms.filter_parameters(kind))
    return answer, [
        forms.other_hosts(kind, address),
        older_picker(release, address, answer.compared_with) if answer.compared_with else None,
        chart and ("div", {"class": "cards"}, chart),
        ("h2", {}, answer.headline) if answer.rows else None,
        *results.notes(answer, address),
        forms.filters(kind, address) if has_rows else None,
        *_rows(answer, address),
    ]


def _rows(answer: Answer, address: Address) -> list[Child]:
    why_none = ""
    if answer.exact and answer.facts and answer.captured and answer.outcome is None:
        why_none = f"{answer.host} is in this graph, and the list is empty."
        if "out" in answer.question.kind.directions and answer.in_degree and not answer.out_degree:
            why_none = f"Others link to {answer.host}, but its own pages may never have been crawled."
    return results.rows(answer, address, why_none)


def _head(release: OpenRelease, address: Address, answer: Answer) -> list[Child]:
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
        graph = release.graphs[facts.level]
        numbers = figures(
            (f"rank of {graph.cut['hosts'] if graph.cut else graph.hosts:,}", f"{facts.rank:,}"),
            (f"{facts.level}s link in", f"{facts.in_degree:,}"),
            ("links out", f"{facts.out_degree:,}" if facts.captured else "unknown"),
        )
    return [
        title,
        numbers,
        _meant(release, address, answer),
        release_picker(release, address),
        _tabs(release, address, answer),
    ]


def _meant(release: OpenRelease, address: Address, answer: Answer) -> Node | None:
    """The same question of the host alone, its `www` twin, its domain, or all under it."""
    kind, _ = view_named(address)
    keep = ("view", "release", *([kind.others.parameter] if kind.others else []))
    # Views that compare default to domains, so a link to a host must say so.
    as_host = "host" if kind.compares_sites else ""
    is_wider = answer.level == "domain" or answer.joined

    def offer(facts: HostFacts) -> Node:
        if facts.level == "domain":
            text = "Whole domain" if facts.host == answer.host else f"Whole domain {facts.host}"
        elif is_wider and facts.host == address["host"]:
            text = "Only this host" if facts.host == answer.host else f"Only this host: {facts.host}"
        else:
            text = facts.host
        target = href(address, keep, host=facts.host, level="domain" if facts.level == "domain" else as_host)
        return link(target, f"{text} · {counted(facts.in_degree, 'linker')}")

    itself = [answer.facts] if answer.joined and answer.facts else []
    links = [offer(facts) for facts in itself + answer.related if kind.can_answer(release, facts.level, facts.host)]
    if not is_wider:
        links.append(link(href(address, keep, host=answer.hosts[0], subdomains="1"), "With subdomains"))
    elif not links and "host" in release.graphs:
        links.append(link(href(address, keep, host=address["host"], level="host"), "Only this host"))
    return chips("", links)


def _tabs(release: OpenRelease, address: Address, answer: Answer) -> Node:
    """A tab that could only refuse is left out, unless it is the one that is open."""
    current, links = address["view"], []
    compares_domains = "domain" in release.graphs and not {"level", "subdomains"} & address.keys()
    for view, (kind, tab) in declared().views.items():
        level = "domain" if kind.compares_sites and compares_domains else answer.level
        if kind.has_subject and (view == current or kind.can_answer(release, level, answer.hosts[0])):
            keep = (*SUBJECT, kind.others.parameter) if kind.others else SUBJECT
            links.append(link(href(address, keep, view=view), tab.label, current=view == current))
    links.append(link(href(address, SUBJECT, view=CHARTS), "Charts", current=current == CHARTS))
    return ("nav", {"class": "tabs", "aria-label": "Questions"}, *links)
