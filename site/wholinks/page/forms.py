"""The form inside an answer: a plain GET form whose fields are the URL's parameters.

A view has one form, so that sending any of its fields keeps what was typed in the others.
"""

from functools import lru_cache
from typing import NamedTuple

from wholinks.engine.options import FILTERS, ORDER, ORDER_WITHOUT_COUNT
from wholinks.engine.question import HostsField, Kind
from wholinks.errors import CannotTellError, InputError, Setting, UnknownHostError
from wholinks.page.address import OPEN, Address, changed, declared, href
from wholinks.page.problems import problem, worded
from wholinks.page.tree import Child, Node, el, link, notice, paragraph
from wholinks.questions.similar import BY

_TYPED = {"autocapitalize": "off", "autocomplete": "off", "spellcheck": "false", "inputmode": "url"}
_COUNT = {"inputmode": "numeric", "autocomplete": "off"}


class Fault(NamedTuple):
    parameter: str
    message: list[Child]


def form(
    kind: Kind, address: Address, with_filters: bool = True, fault: Fault | None = None, has_evidence: bool = False
) -> Node | None:
    asked, options = _asked_parameters(kind), declared().options
    filters = _filter_parameters(kind) if with_filters or is_filtered(kind, address) else []
    filters = [name for name in filters if has_evidence or name in address or not options[name].needs_evidence]
    counts = kind.reads_evidence and (has_evidence or address.get("order") == "count")
    if not asked and not filters:
        return None
    # The other parameters go along unseen. A new question starts at its first page.
    kept = [
        ("input", {"type": "hidden", "name": name, "value": value})
        for name, value in sorted(address.items())
        if name not in (*asked, *filters, "offset", "q", OPEN)
    ]
    return el(
        "form",
        {"action": "?"},
        *kept,
        _hosts(kind, kind.others, address, fault) if kind.others else None,
        _filters(filters, address, fault, counts) if filters else None,
    )


def refused(kind: Kind, address: Address, error: InputError | UnknownHostError) -> tuple[str, list[Child]]:
    """The state, and the form as it was sent. What is wrong with one of its fields is said beside that field."""
    fault = _fault(kind, address, error)
    if fault is None:
        state, message = problem(error, address, "h2")
    else:
        state = "error"
        message = notice("empty", ("h2", {}, "That cannot be asked"), paragraph("Mend the field that is marked."))
    return state, [form(kind, address, False, fault), message]


def _fault(kind: Kind, address: Address, error: InputError | UnknownHostError) -> Fault | None:
    if isinstance(error, (CannotTellError, UnknownHostError)):
        return None
    first, message = error.args[0], [worded(piece, address) for piece in error.args]
    if isinstance(first, Setting):
        parameter = first.option.replace("_", "-")
        has_field = parameter in _asked_parameters(kind) + _filter_parameters(kind)
        return Fault(parameter, message) if has_field else None
    return Fault(kind.others.parameter, [f"“{kind.others.label}”: ", *message]) if kind.others else None


def is_filtered(kind: Kind, address: Address) -> bool:
    return any(name in address for name in _filter_parameters(kind))


def _asked_parameters(kind: Kind) -> list[str]:
    """A kind's own options stand beside its other hosts if it has a field for those, and else among the filters."""
    return [kind.others.parameter, *_own_parameters(kind)] if kind.others else []


def _filter_parameters(kind: Kind) -> list[str]:
    own = [] if kind.others else [name for name in _own_parameters(kind) if name != BY.parameter]  # It has a picker.
    return [option.parameter for option in FILTERS if option in kind.options] + own


def _own_parameters(kind: Kind) -> list[str]:
    known = declared().options
    return [each.parameter for each in kind.own_options if each.parameter in known and (each.hint or each.choices)]


def _hosts(kind: Kind, others: HostsField, address: Address, fault: Fault | None) -> Node:
    name, value = others.parameter, address.get(others.parameter, "")
    if kind.hosts is None:
        box = el("textarea", {"name": name, "rows": "6", **_TYPED}, value)
        field: Node = ("label", {"class": "wide"}, others.label, box)
    else:
        hint = "example.org" if kind.hosts[1] == 2 else "example.com, example.org"
        field = _text_field(others.label, name, value, hint, _TYPED)
    own = _fields(_own_parameters(kind), address, fault)
    return el("div", {"class": "ask"}, _marked(field, name, fault), *own, ("button", {}, others.button))


def _filters(names: list[str], address: Address, fault: Fault | None, counts: bool) -> Node:
    in_use = sum(name in address for name in names)
    clear = link(href(changed(address, **dict.fromkeys(names, "")), offset=""), "Clear filters") if in_use else None
    buttons = el("div", {"class": "buttons"}, ("button", {}, "Apply"), clear)
    return (
        "details",
        {"open": ""} if in_use else {},
        ("summary", {}, f"Filter and sort ({in_use} in use)" if in_use else "Filter and sort"),
        ("div", {"class": "fields"}, *_fields(names, address, fault, counts), buttons),
    )


def _fields(names: list[str], address: Address, fault: Fault | None, counts: bool = False) -> list[Node]:
    """With `counts`, rows may be ordered by their backlinks."""
    return [_marked(_field(name, address.get(name, ""), counts), name, fault) for name in names]


def _marked(field: Node, name: str, fault: Fault | None) -> Node:
    if fault is None or fault.parameter != name:
        return field
    _, _, label, (tag, attributes, *children) = field
    control = (tag, attributes | {"aria-invalid": "true", "aria-describedby": "fault"}, *children)
    message = el("p", {"id": "fault", "role": "alert"}, *fault.message)
    return ("div", {"class": "wide"}, ("label", {}, label, control), message)


@lru_cache(32)
def _field(parameter: str, value: str, counts: bool) -> Node:
    option = declared().options[parameter]
    if option is ORDER and not counts:
        option = ORDER_WITHOUT_COUNT
    if not option.choices:
        keyboard = _COUNT if option.type is int else _TYPED
        return _text_field(option.label, parameter, value, option.hint or "", keyboard)
    entries = [
        ("option", {"value": str(key), "selected": ""} if str(key) == value else {"value": str(key)}, label)
        for key, label in {**({"": option.hint} if option.hint else {}), **option.choices}.items()
    ]
    return ("label", {}, option.label, ("select", {"name": parameter}, *entries))


def _text_field(label: str, name: str, value: str, hint: str, keyboard: dict[str, str]) -> Node:
    return ("label", {}, label, ("input", {"name": name, "value": value, "placeholder": hint, **keyboard}))
