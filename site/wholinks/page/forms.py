"""The forms inside an answer. Each is a plain GET form whose fields are the URL's parameters."""

from collections.abc import Collection
from functools import lru_cache

from wholinks.engine.options import FILTERS, Option
from wholinks.engine.question import Kind
from wholinks.page.address import Address, declared
from wholinks.page.tree import Child, Node, el

_TYPED = {"autocapitalize": "off", "autocomplete": "off", "spellcheck": "false", "inputmode": "url"}
_COUNT = {"inputmode": "numeric", "autocomplete": "off"}


def filters(kind: Kind, address: Address) -> Node | None:
    names = filter_parameters(kind)
    if not names:
        return None
    in_use = sum(name in address for name in names)
    fields = _filter_fields(tuple([(name, address.get(name, "")) for name in names]))
    summary: Node = ("summary", {}, f"Filter and sort ({in_use} in use)" if in_use else "Filter and sort")
    return ("details", {"open": ""} if in_use else {}, summary, _form("fields", address, names, *fields))


def filter_parameters(kind: Kind) -> list[str]:
    """A kind's own options stand beside its other hosts if it has a field for those, and else among the filters."""
    own = [] if kind.others else _with_fields(kind)
    return [option.parameter for option in FILTERS if option in kind.options] + own


def other_hosts(kind: Kind, address: Address) -> Node | None:
    if (others := kind.others) is None:
        return None
    name, value = others.parameter, address.get(others.parameter, "")
    if kind.hosts is None:
        box = el("textarea", {"name": name, "rows": "6", **_TYPED}, value)
        field: Node = ("label", {"class": "wide"}, others.label, box)
    else:
        hint = "example.org" if kind.hosts[1] == 2 else "example.com, example.org"
        field = _text_field(others.label, name, value, hint, _TYPED)
    own = _with_fields(kind)
    fields = [_field(declared().options[parameter], address.get(parameter, "")) for parameter in own]
    return _form("ask", address, [name, *own], field, *fields, ("button", {}, others.button))


def _with_fields(kind: Kind) -> list[str]:
    known = declared().options
    return [each.parameter for each in kind.own_options if each.parameter in known and (each.hint or each.choices)]


@lru_cache(4)
def _filter_fields(values: tuple[tuple[str, str], ...]) -> list[Child]:
    return [*(_field(declared().options[name], value) for name, value in values), ("button", {}, "Apply")]


def _form(style: str, address: Address, own: Collection[str], *fields: Child) -> Node:
    """The parameters that are not its `own` fields go along unseen. A new question starts at its first page."""
    kept = [
        ("input", {"type": "hidden", "name": name, "value": value})
        for name, value in sorted(address.items())
        if name not in own and name not in ("offset", "q")
    ]
    return el("form", {"class": style, "action": "?"}, *kept, *fields)


def _field(option: Option, value: str) -> Node:
    if not option.choices:
        keyboard = _COUNT if option.type is int else _TYPED
        return _text_field(option.label, option.parameter, value, option.hint or "", keyboard)
    entries = [
        ("option", {"value": str(key), "selected": ""} if str(key) == value else {"value": str(key)}, label)
        for key, label in option.choices.items()
    ]
    return ("label", {}, option.label, ("select", {"name": option.parameter}, *entries))


def _text_field(label: str, name: str, value: str, hint: str, keyboard: dict[str, str]) -> Node:
    return ("label", {}, label, ("input", {"name": name, "value": value, "placeholder": hint, **keyboard}))
