"""A host's page: who it is, whom else the visitor may have meant, and a tab for each question."""

from dataclasses import replace

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.asking import ask, page
from wholinks.engine.inquiry import Graphs
from wholinks.engine.question import Question
from wholinks.errors import InputError, UnknownHostError
from wholinks.fetch.query import Query, both
from wholinks.format.manifest import Release
from wholinks.names import unicode_form
from wholinks.page import charts, forms, lists
from wholinks.page.address import FILTERS, SUBJECT, Address, href, others_of, question_of
from wholinks.page.front import release_picker
from wholinks.page.problems import problem
from wholinks.page.tree import Child, Node, aside, chips, counted, el, figures, link, listed, notice, paragraph
from wholinks.questions.diff import begin_diff
from wholinks.site import Site

TABS = {
    "in": "Links in",
    "out": "Links out",
    "mutual": "Mutual",
    "similar": "Similar",
    "gap": "Link gap",
    "shared": "Shared",
    "path": "Path",
    "charts": "Charts",
    "new": "New",
    "lost": "Lost",
}
# What the rows are, after their number: for one, and for several.
_SENTENCES = {
    "in": ("links to {host}", "link to {host}"),
    "out": ("gets a link from {host}", "get a link from {host}"),
    "mutual": ("links to {host} and gets a link back", "link to {host} and get a link back"),
    "similar": ("has linkers in common with {host}", "have linkers in common with {host}"),
    "gap": ("links to {others} but not to {host}", "link to {others} but not to {host}"),
    "shared": ("links to {all}", "link to {all}"),
    "new": ("links to {host} that did not in {older}", "link to {host} that did not in {older}"),
    "lost": ("linked to {host} in {older} and no longer does", "linked to {host} in {older} and no longer do"),
}
_INVITATIONS = {
    "gap": "Find the sites that link to your rivals but not to {host}. Those that link to the most rivals come first.",
    "shared": "Find the sites that link to {host} and also to others.",
    "path": "Find a shortest chain of links from {host} to another site.",
}


def earlier_releases(site: Site, address: Address) -> list[Release]:
    releases = site.manifest["releases"]
    return releases[[release["name"] for release in releases].index(site.release(address.get("release"))["name"]) + 1 :]


def host_page(site: Site, graphs: Graphs, address: Address) -> Query[tuple[str, Answer, list[Child]]]:
    """The state, the answer and its elements. What is wrong with a tab's own fields is said in that tab."""
    view = address.get("view", "in")
    if view not in _INVITATIONS or others_of(address):
        try:
            answer, body = yield from _tab(site, graphs, address, view)
            return "ready", answer, [*_head(site, graphs, address, answer), *body]
        except (InputError, UnknownHostError) as error:
            if isinstance(error, UnknownHostError) and view not in _INVITATIONS:
                raise
            state, message = problem(error, address, "h2")
    else:
        state, message = "ready", None
    bare = question_of({name: address[name] for name in SUBJECT if name in address})
    answer = yield from ask(graphs, replace(bare, limit=0))
    by_domain = view in ("gap", "shared") and not {"level", "subdomains"} & address.keys()
    body = [
        paragraph(_INVITATIONS[view].format(host=answer.host)) if view in _INVITATIONS else None,
        aside("Each name stands for its whole domain here.") if by_domain else None,
        forms.comparison(address),
        forms.filters(address) if any(name in address for name in FILTERS) else None,
        message,
    ]
    return state, answer, [*_head(site, graphs, address, answer), *body]


def _tab(site: Site, graphs: Graphs, address: Address, view: str) -> Query[tuple[Answer, list[Child]]]:
    question = question_of(address)
    chart = older = None
    if view == "charts":
        answer, chart = yield from charts.profile(graphs, question)
        return answer, [
            *lists.notes(answer, address),
            *([chart] if answer.records else _no_rows(answer, address, view)),
        ]
    if view in ("new", "lost"):
        older = older_release(site, address)
        answer = yield from page(begin_diff(site.graphs(older), graphs, question))
    elif view in ("gap", "shared"):
        answer, chart = yield from both(ask(graphs, question), charts.overlap(graphs, question))
    else:
        answer = yield from ask(graphs, question)
    if view == "path":
        return answer, [forms.comparison(address), *_path(answer, address)]
    has_rows = answer.records or answer.offset or any(name in address for name in FILTERS)
    return answer, [
        forms.comparison(address),
        _older_picker(site, address, older) if older else None,
        chart and ("div", {"class": "cards"}, chart),
        ("h2", {}, _sentence(answer, question, view, older)) if answer.records else None,
        *lists.notes(answer, address),
        forms.filters(address) if has_rows else None,
        *(lists.rows(answer, address, "") if answer.records else _no_rows(answer, address, view, older)),
    ]


def older_release(site: Site, address: Address) -> str:
    if "since" in address:
        return site.release(address["since"])["name"]
    if not (earlier := earlier_releases(site, address)):
        raise InputError("There is no earlier release to compare with.")
    return earlier[0]["name"]


def _older_picker(site: Site, address: Address, older: str) -> Node | None:
    names = [release["name"] for release in earlier_releases(site, address)]
    links = [link(href(address, since=name, offset=""), name, current=name == older) for name in names]
    return chips("Compared with", links) if len(names) > 1 else None


def _sentence(answer: Answer, question: Question, view: str, older: str | None) -> str:
    total = answer.total
    host = unicode_form(answer.hosts[0]) + (" with its subdomains" if answer.joined else "")
    every = f"at least {question.at_least} of " * bool(question.at_least) + listed(answer.hosts)
    one, several = _SENTENCES[view]
    ending = (one if total in (0, 1) else several).format(
        host=host, others=listed(answer.hosts[1:], "or"), all=every, older=older
    )
    if total is None:
        subject = f"These {answer.level}s"
    else:
        subject = counted(total, answer.level) if total else f"No {answer.level}"
    if question.filters_rows or question.max_rank or question.skip_top:
        subject += " within the filters"
    elif answer.whole_total or (answer.capped and total is not None):
        subject += " found here"
    return f"{subject} {ending}{' within two hops' * (question.hops == 2)}"


def _no_rows(answer: Answer, address: Address, view: str, older: str | None = None) -> list[Child]:
    facts = answer.facts
    if view in ("out", "mutual") and facts and not facts.captured:
        return lists.rows(answer, address, f"What {answer.host} links to is not known")
    if answer.total != 0:
        return lists.rows(answer, address, "None found in the part that was searched")
    why = f"{answer.host} is in this graph, and the list is empty."
    if view == "out" and facts and not facts.out_degree:
        why = f"{answer.host} is in this graph because others link to it. Its own pages may never have been crawled."
    return lists.rows(
        answer, address, _sentence(answer, question_of(address), view.replace("charts", "in"), older), why
    )


def _path(answer: Answer, address: Address) -> list[Child]:
    start, goal = answer.hosts
    notes = lists.notes(answer, address)
    if answer.outcome == "none":
        return [notice("empty", ("h2", {}, f"No chain of links leads from {start} to {goal}")), *notes]
    if answer.outcome == "gave up":
        return [notice("empty", ("h2", {}, "The search gave up"), paragraph("A chain may exist all the same.")), *notes]
    links = len(answer) - 1
    heading = (
        f"{start} links straight to {goal}" if links == 1 else f"{start} reaches {goal} in {counted(links, 'link')}"
    )
    return [("h2", {}, heading), paragraph("Each row links to the next."), *notes, *lists.rows(answer, address, "")]


def _head(site: Site, graphs: Graphs, address: Address, answer: Answer) -> list[Child]:
    name, facts = answer.hosts[0], answer.facts
    scope = "with subdomains" if answer.joined else "whole domain" if answer.level == "domain" else "host"
    shown = unicode_form(name)
    title = el(
        "div",
        {"class": "title"},
        ("h1", {}, shown),
        ("span", {"class": "quiet"}, name) if shown != name else None,
        ("span", {"class": "badge"}, scope),
        ("small", {}, lists.visit(name, "Visit ↗")),
    )
    numbers = None
    if answer.joined:
        numbers = figures(("hosts joined", f"{answer.joined:,}"))
    elif facts:
        graph = graphs[facts.level]
        numbers = figures(
            (f"rank of {graph.cut['hosts'] if graph.cut else graph.hosts:,}", f"{facts.rank:,}"),
            (f"{facts.level}s link in", f"{facts.in_degree:,}"),
            ("links out", f"{facts.out_degree:,}" if facts.captured else "unknown"),
        )
    return [
        title,
        numbers,
        _meant(graphs, address, answer),
        release_picker(site.manifest, address),
        _tabs(site, address),
    ]


def _meant(graphs: Graphs, address: Address, answer: Answer) -> Node | None:
    """The same question of the host alone, its `www` twin, its domain, or all under it."""
    keep = ("view", "with", "to", "release")
    # Views that compare default to domains, so a link to a host must say so.
    as_host = "host" if address.get("view") in ("gap", "shared", "similar") else ""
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
    links = [offer(facts) for facts in itself + answer.related]
    if not is_wider:
        links.append(link(href(address, keep, host=answer.hosts[0], subdomains="1"), "With subdomains"))
    elif not links and "host" in graphs:
        links.append(link(href(address, keep, host=address["host"], level="host"), "Only this host"))
    return chips("", links)


def _tabs(site: Site, address: Address) -> Node:
    current = address.get("view", "in")
    # The order of parameters is host, view, then the rest.
    first, _, rest = href(address, SUBJECT).partition("&")
    rest = rest and f"&{rest}"
    others = "&" + href(address, ("with",))[1:] if "with" in address else ""
    views = list(TABS)[: None if len(site.manifest["releases"]) > 1 and earlier_releases(site, address) else -2]
    links = [
        link(f"{first}&view={view}{others * (view in ('gap', 'shared'))}{rest}", TABS[view], current=view == current)
        for view in views
    ]
    return ("nav", {"class": "tabs", "aria-label": "Questions"}, *links)
