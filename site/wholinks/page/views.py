"""From a URL's parameters to what the page shows."""

from typing import NamedTuple

from wholinks.engine.asking import ask
from wholinks.engine.suggestions import search
from wholinks.errors import InputError, UnknownHostError, WholinksError
from wholinks.fetch.query import Query
from wholinks.format.manifest import has_evidence
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.page import forms, paging, results
from wholinks.page.address import PAGE, SUBJECT, Address, changed, others_of, parse, query_of, question_of, view_named
from wholinks.page.citing import CITE, citation, release_line
from wholinks.page.elsewhere import other_releases
from wholinks.page.evidence import deep_url
from wholinks.page.front import front_page
from wholinks.page.host import host_page
from wholinks.page.nearest import at_held_level
from wholinks.page.pickers import level_picker, release_picker
from wholinks.page.problems import problem
from wholinks.page.tree import Child, Node, aside
from wholinks.page.watching import watch_offer
from wholinks.questions.lookup import LOOKUP
from wholinks.suffixes import is_whole_domain
from wholinks.typed import pasted_hosts, require_host

_FOUND_NAMES = 50


class View(NamedTuple):
    state: str
    """`ready`, `missing` or `error`."""
    title: str
    query: str
    field: str
    """What the search field shows."""
    kept: str
    """The parameters that the next search keeps."""
    content: list[Node | str]


def view_of(release: OpenRelease, address: Address) -> Query[View]:
    """Each view ends by naming its release. Only an answer can be cited."""
    view = yield from _plain_view(release, changed(address, cite="") if CITE in address else address)
    if CITE not in address or view.state != "ready":
        view.content.append(release_line(release, view.query, view.state == "ready"))
        return view
    cited = parse(view.query)
    return _view("ready", f"Cite: {view.title}", {**cited, CITE: "1"}, citation(release, cited, view.title))


def _plain_view(release: OpenRelease, address: Address) -> Query[View]:
    """A question that gets no answer still gets a page, which names its release and leads on."""
    address = at_held_level(release, address)
    try:
        return (yield from _answered_view(release, address))
    except UnknownHostError as error:
        return (yield from _missing_view(release, address, error))
    except InputError as error:
        state, message = problem(error, address)
        subject = {name: address[name] for name in ("q", *SUBJECT) if name in address}
        return _view(state, "No answer", address, [message, release_picker(release, subject)])


def _answered_view(release: OpenRelease, address: Address) -> Query[View]:
    if "q" in address:
        return (yield from _typed_view(release, address))
    (kind, tab), title = view_named(address), release.site.manifest["title"]
    if not kind.has_subject:
        state, content = yield from _graph_page(release, address)
        return _view(state, f"{tab.label} · {title}", address, content)
    if "host" not in address:
        return _view("ready", title, address, (yield from front_page(release, address)))
    address = {**address, "host": require_host(address["host"]), "view": tab.view}
    state, host, content = yield from host_page(release, address)
    shown = unicode_form(host)
    heading = f"Who links to {shown}" if tab.view == "in" else f"{shown}: {tab.label.lower()}"
    return _view(state, f"{heading} · {title}", address, content)


def _graph_page(release: OpenRelease, address: Address) -> Query[tuple[str, list[Child]]]:
    """For a question about no one host."""
    kind, tab = view_named(address)
    head: list[Child] = [("h1", {}, tab.label), release_picker(release, address)]
    if kind.others and not others_of(address):
        return "ready", [*head, forms.form(kind, address)]
    try:
        answer = yield from ask(release, question_of(address))
    except InputError as error:
        state, body = forms.refused(kind, address, error)
        return state, [*head, *body]
    # Lines that are read as a search would read them have no one level.
    level = "" if tab.options and "level" not in address else answer.level
    return "ready", [
        paging.SKIP_LINK if answer.rows else None,
        *head,
        level_picker(release, address, level),
        forms.form(kind, address),
        *results.notes(answer, address),
        *results.rows(answer, address),
    ]


def _missing_view(release: OpenRelease, address: Address, error: UnknownHostError) -> Query[View]:
    name, further = error.hosts[0], []
    if len(release.site.names) > 1:
        error.graph += f" of release {release.name}"
        further = [*(yield from other_releases(release, address, name)), release_picker(release, address, name)]
    state, message = problem(error, address)
    return _view(state, "Not in this graph", address, [message, watch_offer(release, name), *further])


def failed_view(error: WholinksError, address: Address) -> View:
    """For when no release could be read. It shows none, so the next search keeps none."""
    state, message = problem(error, address)
    return _view(state, "No answer", address, [message])._replace(kept="")


def meant_by(release: OpenRelease, host: str) -> Query[dict[str, str]]:
    """The parameters for a typed host. A registrable domain, with or without `www.`, stands for the whole domain."""
    if len(release.graphs) > 1 and is_whole_domain(host, (yield from release.first.suffix_rules())):
        return {"host": host, "level": "domain"}
    return {"host": host}


def _typed_view(release: OpenRelease, address: Address) -> Query[View]:
    text = address["q"]
    rest = {name: value for name, value in address.items() if name != "q"}
    if len(typed := pasted_hosts(text)) > 1 and all("." in word for word in typed):
        return (yield from _plain_view(release, {**rest, "view": "lookup", "hosts": "\n".join(typed)}))
    host = require_host(text)
    meant = {"host": host} if "subdomains" in rest else (yield from meant_by(release, host))
    if has_evidence(release.entry) and (page := deep_url(text)):
        rest[PAGE] = page
    if "." not in host and (names := (yield from search(release.first, unicode_form(host), _FOUND_NAMES))):
        return (yield from _found_names(release, address, host, names))
    view = yield from _plain_view(release, meant | rest)
    if view.state != "missing" or "subdomains" in rest:
        return view
    # A domain that links only within itself is in the host graph alone.
    if "level" in meant and (yield from release.first.find([host])) != [None]:
        return (yield from _plain_view(release, {"host": host, **rest}))
    if "domain" not in release.graphs and "." in host and (yield from release.first.holds_site(host)):
        return (yield from _plain_view(release, {"host": host, **rest, "subdomains": "1"}))
    return view


def _found_names(release: OpenRelease, address: Address, word: str, names: list[str]) -> Query[View]:
    answer = yield from ask(release, LOOKUP.ask(dict.fromkeys([word, *names])))
    answer.rows = answer.rows.pick(row for row, rank in enumerate(answer.rows.column("rank")) if rank)
    content: list[Child] = [
        ("h1", {}, f"Names with “{unicode_form(word)}”"),
        aside("Only the best-ranked few thousand names are searched. For any other site, type its whole name."),
        release_picker(release, address),
        results.table(answer, address),
    ]
    return _view("ready", f"Names with {unicode_form(word)} · {release.site.manifest['title']}", address, content)


def _view(state: str, title: str, address: Address, content: list[Child]) -> View:
    field = address.get("q") or unicode_form(address.get("host", ""))
    kept = query_of({"release": address["release"]}) if "release" in address else ""
    return View(state, title, query_of(address), field[:2000], kept, [child for child in content if child])
