"""A view's URL parameters, and the question that they stand for."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote_plus

from wholinks.engine.question import Question
from wholinks.errors import InputError, quoted

Address = Mapping[str, str]

ROWS = 50
MOST_ROWS = 1000
LONGEST_ADDRESS = 1_000_000
FILTERS = ("only", "exclude", "max-rank", "skip-top", "max-out", "order", "hops")
# What a link to another view of the same host keeps.
SUBJECT = ("host", "level", "subdomains", "release")
_PARAMETERS = (
    *("q", "host", "view", "with", "to", "hosts", "level", "subdomains", "release", "since"),
    *(*FILTERS, "at-least", "effort", "offset", "limit", "format"),
)
_PLACES = {name: place for place, name in enumerate(_PARAMETERS)}
_LISTS = ("with", "hosts", "only", "exclude")
_NUMBERS = ("hops", "at-least", "max-rank", "skip-top", "max-out", "effort", "offset", "limit")
_DEFAULTS = {("order", "rank"), ("hops", "1"), ("offset", "0"), ("subdomains", "0"), ("subdomains", "false")}
_quote = lru_cache(4096)(quote_plus)


def parse(query: str) -> Address:
    """Parameters of others, such as a tracker's, are dropped."""
    if len(query) > LONGEST_ADDRESS:
        raise InputError(f"That is too long: the limit is {LONGEST_ADDRESS:,} characters. Ask in several parts.")
    address: dict[str, str] = {}
    for name, value in parse_qsl(query):
        name, value = name.replace("_", "-"), value.strip()
        if name in _PLACES and value and (name, value) not in _DEFAULTS:
            address[name] = f"{address[name]} {value}" if name in _LISTS and name in address else value
    return address


def query_of(address: Address) -> str:
    names = sorted(address, key=_PLACES.__getitem__)
    return "&".join([f"{name}={_short_quote(value)}" for name in names if (value := address[name])])


def _short_quote(value: str) -> str:
    return _quote(value) if len(value) < 300 else quote_plus(value)


def href(address: Address, keep: tuple[str, ...] | None = None, **changes: str) -> str:
    """A link to `address`, or to the parts of it in `keep`, with changes. An empty value drops its parameter."""
    kept = address if keep is None else {name: address[name] for name in keep if name in address}
    return "?" + query_of({**kept, **changes})


def words(text: str) -> tuple[str, ...]:
    """The names or URLs in a pasted list. A URL may hold commas."""
    return tuple(
        word
        for part in text.split()
        for word in ([part.rstrip(",;")] if "/" in part else re.split("[,;]", part))
        if word
    )


def question_of(address: Address, whole: bool = False) -> Question:
    """For one page of rows, or for the `whole` list."""
    view = address.get("view", "in")
    options: dict[str, Any] = {
        name.replace("-", "_"): _number(name, address[name]) for name in _NUMBERS if name in address
    }
    if not 1 <= options.setdefault("limit", ROWS) <= MOST_ROWS:
        raise InputError(f"A page shows 1 to {MOST_ROWS:,} rows. Download the list to get all of them.")
    if whole or view == "path":
        options |= {"limit": None, "offset": 0}
    options |= {name: address[name] for name in ("level", "release", "order") if name in address}
    options |= {name: words(address[name]) for name in ("only", "exclude") if name in address}
    if view in ("new", "lost"):
        view, options["change"] = "diff", view
    options["kind"] = "in" if view == "charts" else view
    hosts = () if view == "top" else (address.get("host", ""), *others_of(address))
    return Question(hosts=hosts, subdomains="subdomains" in address, **options)


def others_of(address: Address) -> tuple[str, ...]:
    """The hosts that the first is compared with."""
    name = {"gap": "with", "shared": "with", "path": "to"}.get(address.get("view", ""))
    return words(address[name]) if name and name in address else ()


def _number(name: str, text: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", text):
        raise InputError(f"{name} must be a whole number of up to 12 digits, not {quoted(text)}.")
    return int(text)
