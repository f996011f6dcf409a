"""The forms inside an answer. Each is a plain GET form whose fields are the URL's parameters."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from wholinks.page.address import FILTERS, Address
from wholinks.page.tree import Child, Node, el

_TYPED = {"autocapitalize": "off", "autocomplete": "off", "spellcheck": "false", "inputmode": "url"}
_COUNT = {"inputmode": "numeric", "autocomplete": "off"}
_FILTER_FIELDS = (
    ("only", "Only ending in", "edu, ac.uk", _TYPED),
    ("exclude", "Not ending in", "example.com", _TYPED),
    ("max-rank", "Ranked in the top", "any", _COUNT),
    ("skip-top", "Skip the top", "none", _COUNT),
    ("max-out", "Most links out", "any", _COUNT),
)


def _form(style: str, address: Address, own: Collection[str], *fields: Child) -> Node:
    """The parameters that are not its `own` fields go along unseen. A new question starts at its first page."""
    kept = [
        ("input", {"type": "hidden", "name": name, "value": value})
        for name, value in sorted(address.items())
        if name not in own and name not in ("offset", "q")
    ]
    return el("form", {"class": style, "action": "?"}, *kept, *fields)


def _field(label: str, name: str, value: str, hint: str, kind: dict[str, str]) -> Node:
    return ("label", {}, label, ("input", {"name": name, "value": value, "placeholder": hint, **kind}))


def _choice(label: str, name: str, value: str, options: Sequence[tuple[str, str]]) -> Node:
    entries = [
        ("option", {"value": key, "selected": ""} if key == value else {"value": key}, text) for key, text in options
    ]
    return ("label", {}, label, ("select", {"name": name}, *entries))


def filters(address: Address) -> Node:
    values = tuple([address.get(name, "") for name in FILTERS])
    on = len(values) - values.count("")
    fields = _filter_fields(values, address.get("view", "in") in ("in", "out"))
    summary: Node = ("summary", {}, f"Filter and sort ({on} in use)" if on else "Filter and sort")
    return ("details", {"open": ""} if on else {}, summary, _form("fields", address, FILTERS, *fields))


@lru_cache(4)
def _filter_fields(values: tuple[str, ...], with_hops: bool) -> list[Child]:
    given = dict(zip(FILTERS, values, strict=True))
    return [
        *[_field(label, name, given[name], hint, kind) for name, label, hint, kind in _FILTER_FIELDS],
        _choice("Order", "order", given["order"], [("rank", "Best first"), ("name", "By suffix and name")]),
        _choice("Reach", "hops", given["hops"], [("1", "Direct links"), ("2", "Two hops")]) if with_hops else None,
        ("button", {}, "Apply"),
    ]


def comparison(address: Address) -> Node | None:
    """The form for the other hosts, in the views that need some."""
    view, others = address.get("view"), address.get("with", "")
    if view == "gap":
        field = _field("Rivals", "with", others, "example.com, example.org", _TYPED)
        return _form("ask", address, ["with"], field, ("button", {}, "Find the gap"))
    if view == "shared":
        field = _field("Other sites", "with", others, "example.com, example.org", _TYPED)
        fewest = _field("Linking to at least", "at-least", address.get("at-least", ""), "all of them", _COUNT)
        return _form("ask", address, ["with", "at-least"], field, fewest, ("button", {}, "Compare"))
    if view == "path":
        field = _field("To", "to", address.get("to", ""), "example.org", _TYPED)
        return _form("ask", address, ["to"], field, ("button", {}, "Find a path"))
    return None


def many_hosts(address: Address) -> Node:
    box = el("textarea", {"name": "hosts", "rows": "6", **_TYPED}, address.get("hosts"))
    field = ("label", {"class": "wide"}, "Sites or URLs, one to a line", box)
    return _form("ask", address, ["hosts"], field, ("button", {}, "Look them up"))
