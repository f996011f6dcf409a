"""A view's URL parameters, and the question that they stand for."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote_plus

from wholinks.engine.options import EFFORT, FILTERS, LEVEL, LIMIT, OFFSET, ORDER, PAGING, RELEASE, SUBDOMAINS, Option
from wholinks.engine.question import Kind, Question, Tab
from wholinks.errors import InputError, Setting, quoted
from wholinks.questions import QUESTIONS
from wholinks.typed import pasted_hosts

Address = Mapping[str, str]

ROWS = 50
MOST_ROWS = 1000
LONGEST_ADDRESS = 1_000_000
# The one view that is the page's own, and no question's.
CHARTS = "charts"
# The row of a list that shows its backlinks, and the deep URL that was pasted.
OPEN, PAGE = "open", "page"
# Whom a view is about.
SUBJECT = ("host", "level", "subdomains", "release")
_BY_COUNT = ("order", "count")
_SHORT_VALUE = 300
_WHOLE_NUMBER = re.compile(r"[0-9]{1,12}|[0-9]{1,3}(?:[,\s][0-9]{3}){1,3}")
_quote = lru_cache(4096)(quote_plus)


class Declared(NamedTuple):
    """What the table of questions gives the page."""

    views: dict[str, tuple[Kind, Tab]]
    options: dict[str, Option]
    """By their parameters."""
    places: dict[str, int]
    """Each parameter's place in a URL."""
    lists: set[str]
    """The parameters that may be repeated."""


def declared() -> Declared:
    return _declared(tuple(QUESTIONS))


@lru_cache(1)
def _declared(names: tuple[str, ...]) -> Declared:
    kinds = [QUESTIONS[name] for name in names]
    views = {tab.view: (kind, tab) for kind in kinds for tab in kind.tabs}
    fixed = {name for _, tab in views.values() for name in tab.options}
    own = [option for kind in kinds for option in kind.own_options if option.name not in fixed]
    options = {each.parameter: each for each in (LEVEL, SUBDOMAINS, RELEASE, *FILTERS, *own, EFFORT, *PAGING)}
    fields = [kind.others.parameter for kind in kinds if kind.others]
    order = dict.fromkeys(["q", "host", "view", *fields, *options, OPEN, PAGE, "format", "cite"])
    lists = {*fields, *(name for name, option in options.items() if option.type is tuple)}
    return Declared(views, options, {name: place for place, name in enumerate(order)}, lists)


def parse(query: str) -> Address:
    """Parameters of others, such as a tracker's, are dropped. So are those that say what goes without saying."""
    if len(query) > LONGEST_ADDRESS:
        raise InputError(f"That is too long: the limit is {LONGEST_ADDRESS:,} characters. Ask in several parts.")
    known = declared()
    address: dict[str, str] = {}
    for name, value in parse_qsl(query):
        name, value = name.replace("_", "-"), value.strip()
        if name in known.places and value and not _is_default(known.options.get(name), value):
            address[name] = f"{address[name]} {value}" if name in known.lists and name in address else value
    return address


def _is_default(option: Option | None, value: str) -> bool:
    if option is None or option.default is None:
        return False
    return value in ("0", "false") if option.type is bool else value == str(option.default)


def query_of(address: Address) -> str:
    names = sorted(address, key=declared().places.__getitem__)
    return "&".join([f"{name}={_quoted(value)}" for name in names if (value := address[name])])


def _quoted(value: str) -> str:
    return _quote(value) if len(value) < _SHORT_VALUE else quote_plus(value)


def href(address: Address, keep: tuple[str, ...] | None = None, **changes: str) -> str:
    """A link to `address`, or to the parts of it in `keep`, with changes. An empty value drops its parameter."""
    kept = address if keep is None else {name: address[name] for name in keep if name in address}
    return "?" + query_of({**kept, **changes})


def changed(address: Address, **changes: str) -> Address:
    """An empty value drops its parameter."""
    return {name: value for name, value in {**address, **changes}.items() if value}


def in_view(address: Address, view: str) -> Address:
    """The first page of another view of the same host, with each choice that goes with that view."""
    kind, _ = view_named({"view": view})
    keep = set(SUBJECT)
    if view != CHARTS:
        keep |= {option.parameter for option in kind.options if option is not OFFSET and option is not EFFORT}
        keep |= {kind.others.parameter} if kind.others else set()
    if "to" in address and "to" in keep and view_named(address)[0] is not kind:
        keep.remove("to")  # It is a site for a path, and a page for backlinks.
    if address.get("order") not in kind.form_of(ORDER).choices:
        keep.discard("order")
    return {name: value for name, value in address.items() if name in keep} | {"view": view}


def tab_links(address: Address) -> Callable[[str], str]:
    """Gives the link to each view of the same host. All but the host is the same on most pages, and is kept."""
    rests = _tab_queries(tuple(QUESTIONS), tuple(item for item in address.items() if item[0] != "host"))
    start = f"?host={_quoted(address['host'])}&"
    return lambda view: start + rests[view]


@lru_cache(16)
def _tab_queries(names: tuple[str, ...], parameters: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {view: query_of(in_view(dict(parameters), view)) for view in (*_declared(names).views, CHARTS)}


def without_evidence(address: Address) -> Address:
    """For a graph that has none."""
    needing = {name for name, option in declared().options.items() if option.needs_evidence} | {OPEN, PAGE}
    return {name: value for name, value in address.items() if name not in needing and (name, value) != _BY_COUNT}


def with_setting(address: Address, setting: Setting | None) -> Address:
    if setting is None:
        return address
    return {**address, setting.option.replace("_", "-"): "1" if setting.value is None else str(setting.value)}


def view_named(address: Address) -> tuple[Kind, Tab]:
    name, views = address.get("view", "in"), declared().views
    if name == CHARTS:
        return views["in"][0], Tab(CHARTS, "Charts")
    if name not in views:
        raise InputError(f"There is no view called {quoted(name)}. There are {', '.join(views)} and {CHARTS}.")
    return views[name]


def question_of(address: Address, whole: bool = False) -> Question:
    """For one page of rows, or for the `whole` list."""
    kind, tab = view_named(address)
    named = address.keys() - {kind.others.parameter} if kind.others else address.keys()
    given = {each.name: _value(each, address[name]) for name, each in declared().options.items() if name in named}
    if not 1 <= given.setdefault(LIMIT.name, ROWS) <= MOST_ROWS:
        raise InputError(Setting(LIMIT.name), f" is from 1 to {MOST_ROWS:,}. Download the list to get all its rows.")
    if whole or LIMIT not in kind.options:
        given |= {LIMIT.name: None, OFFSET.name: None}
    own = [address.get("host", "")] if kind.has_subject else []
    return kind.ask([*own, *others_of(address)], **given, **tab.options)


def others_of(address: Address) -> list[str]:
    """The hosts of the question other than the page's own."""
    kind, _ = view_named(address)
    text = address.get(kind.others.parameter, "") if kind.others else ""
    return re.split("\r\n|[\r\n]", text) if kind.hosts is None and "\n" in text else pasted_hosts(text)


def _value(option: Option, text: str) -> Any:
    if option.type is int:
        if not _WHOLE_NUMBER.fullmatch(text):
            raise InputError(Setting(option.name), f" must be a whole number of up to 12 digits, not {quoted(text)}.")
        return int(re.sub("[^0-9]", "", text))
    if option.type is tuple:
        return tuple(pasted_hosts(text))
    return True if option.type is bool else text
