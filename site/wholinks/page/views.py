"""From a URL's parameters to what the page shows."""

from typing import NamedTuple

from wholinks.engine.inquiry import Graphs
from wholinks.engine.suggestions import search
from wholinks.errors import InputError, UnknownHostError, WholinksError, quoted
from wholinks.fetch.query import Query
from wholinks.names import is_address, require_host, unicode_form
from wholinks.page import front, lists
from wholinks.page.address import Address, query_of, words
from wholinks.page.host import TABS, host_page
from wholinks.page.problems import problem
from wholinks.page.tree import Child, Node, aside
from wholinks.questions.facts import lookup
from wholinks.site import Site
from wholinks.suffixes import domain_of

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


def view_of(site: Site, graphs: Graphs, address: Address) -> Query[View]:
    if "q" in address:
        return (yield from _typed_view(site, graphs, address))
    name, title = address.get("view"), site.manifest["title"]
    if name == "top":
        content = yield from front.ranking_page(site.manifest, graphs, address)
        return _view("ready", f"The best-ranked sites · {title}", address, content)
    if name == "lookup":
        try:
            state, content = "ready", (yield from front.lookup_page(graphs, address))
        except InputError as error:
            state, message = problem(error, address, "h2")
            content = [*front.lookup_form(address), message]
        return _view(state, f"Look up many sites · {title}", address, content)
    if name is not None and name not in TABS:
        raise InputError(f"There is no view called {quoted(name)}. There are {', '.join(TABS)}, top and lookup.")
    if "host" not in address:
        return _view("ready", title, address, (yield from front.front_page(site.manifest, graphs, address)))
    address = {**address, "host": require_host(address["host"]), "view": name or "in"}
    state, answer, content = yield from host_page(site, graphs, address)
    shown = unicode_form(answer.hosts[0])
    heading = f"Who links to {shown}" if address["view"] == "in" else f"{shown}: {TABS[address['view']].lower()}"
    return _view(state, f"{heading} · {title}", address, content)


def failed_view(error: WholinksError, address: Address) -> View:
    state, message = problem(error, address)
    return _view(state, "Not in this graph" if state == "missing" else "No answer", address, [message])


def meant_by(graphs: Graphs, host: str) -> Query[dict[str, str]]:
    """The parameters for a typed host. A registrable domain, with or without `www.`, stands for the whole domain."""
    if len(graphs) > 1 and not is_address(host):
        domain = domain_of(host, (yield from graphs["domain"].suffix_rules()))
        if domain and host in (domain, f"www.{domain}"):
            return {"host": host, "level": "domain"}
    return {"host": host}


def _typed_view(site: Site, graphs: Graphs, address: Address) -> Query[View]:
    text = address["q"]
    rest = {name: value for name, value in address.items() if name != "q"}
    if len(typed := words(text)) > 1 and all("." in word for word in typed):
        return (yield from view_of(site, graphs, {**rest, "view": "lookup", "hosts": "\n".join(typed)}))
    host = require_host(text)
    meant = {"host": host} if "subdomains" in rest else (yield from meant_by(graphs, host))
    if "." not in host and (names := (yield from search(next(iter(graphs.values())), host, _FOUND_NAMES))):
        return (yield from _found_names(site, graphs, address, names))
    if "level" in meant:
        try:
            return (yield from view_of(site, graphs, meant | rest))
        except UnknownHostError:
            pass  # A domain that links only within itself is in the host graph alone.
    return (yield from view_of(site, graphs, {"host": host, **rest}))


def _found_names(site: Site, graphs: Graphs, address: Address, names: list[str]) -> Query[View]:
    word = require_host(address["q"])
    answer = yield from lookup(graphs, list(dict.fromkeys([word, *names])))
    answer.records = [record for record in answer.records if record[1] is not None]
    content: list[Child] = [
        ("h1", {}, f"Names with “{word}”"),
        aside("Only the best-ranked few thousand names are searched. For any other site, type its whole name."),
        lists.table(answer, address),
    ]
    return _view("ready", f"Names with {word} · {site.manifest['title']}", address, content)


def _view(state: str, title: str, address: Address, content: list[Child]) -> View:
    field = address.get("q") or unicode_form(address.get("host", ""))
    kept = query_of({"release": address["release"]}) if "release" in address and state != "error" else ""
    return View(state, title, query_of(address), field[:2000], kept, [child for child in content if child])
