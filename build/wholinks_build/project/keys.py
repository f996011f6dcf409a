"""The keys of `wholinks.toml` and what each takes. No message repeats a value, which could be a credential."""

import datetime
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from wholinks.errors import InputError, quoted
from wholinks.typed import typed_host


class Shape(NamedTuple):
    description: str
    types: tuple[type, ...]


TEXT = Shape("text in quotes", (str,))
PATH = Shape("a path in quotes", (str,))
NUMBER = Shape("a whole number, without quotes", (int,))
FLAG = Shape("true or false, without quotes", (bool,))
DATE = Shape('a date, such as "2026-11"', (str, int, datetime.date))
TEXTS = Shape('a list of texts, such as ["a", "b"]', (str, list))

KEYS = {
    **dict.fromkeys(("sources", "kinds", "columns"), TEXTS),
    **dict.fromkeys(("output", "drop", "names", "cache", "templates"), PATH),
    **dict.fromkeys(("title", "description", "creator", "license", "base-url", "data-url", "replay-url"), TEXT),
    **dict.fromkeys(("level", "host", "release", "split-by", "rank-by", "target", "mirror", "scheduler"), TEXT),
    **dict.fromkeys(("top", "keep", "jobs"), NUMBER),
    **dict.fromkeys(("no-drop", "evidence", "keep-lost", "skip-damaged"), FLAG),
    **dict.fromkeys(("date", "since", "until"), DATE),
    "memory": Shape('a size in quotes, such as "4GB"', (str,)),
    "around": Shape("true for the watched sites and their rivals, a list of sites, or a path", (bool, list, str)),
    "watch": Shape("a table of sites and their rivals, a list of sites, or a path", (dict, list, str)),
    "publish": Shape('a table: the line [publish], and under it bucket = "s3://BUCKET"', (dict,)),
}
PUBLISH_KEYS = {"bucket": TEXT, "endpoint": TEXT, "keep": NUMBER}

_CREDENTIAL_KEY = re.compile(r"secret|passw|token|credential|(access|api|private).?key|key.?id|^(key|auth|aws)$", re.I)
_CREDENTIAL_IN_URL = re.compile(r"://[^/\s]*@|://\S*[?&][\w-]*(token|signature|secret|password|key|sig)=", re.I)
_NO_CREDENTIALS = "This file is made to be shared, so it holds none. `publish` takes them from the AWS_* variables."
_MISPLACED = "Move it above the first line in [brackets]."


def checked(table: Mapping[str, Any], shapes: Mapping[str, Shape], prefix: str = "") -> dict[str, Any]:
    """The values by their options' names in Python. A key may be written with - or with _."""
    values = {}
    for written, value in table.items():
        key, label = written.replace("_", "-"), quoted(prefix + written)
        if key not in shapes:
            raise _unknown(key, value, label, shapes)
        items = value if isinstance(value, list) else []
        if type(value) not in shapes[key].types or not all(isinstance(item, str) for item in items):
            raise InputError(f"{label} takes {shapes[key].description}.")
        if any(isinstance(text, str) and holds_credentials(text) for text in (value, *items)):
            raise InputError(f"{label} has a URL with credentials. {_NO_CREDENTIALS}")
        if (name := key.replace("-", "_")) in values:
            raise InputError(f"{label} is there twice, once with - and once with _.")
        values[name] = value
    return values


def holds_credentials(text: str) -> bool:
    return _CREDENTIAL_IN_URL.search(text) is not None


def _unknown(key: str, value: object, label: str, shapes: Mapping[str, Shape]) -> InputError:
    if any(map(_CREDENTIAL_KEY.search, [key, *(value if isinstance(value, dict) else ())])):
        return InputError(f"{label} looks like credentials. {_NO_CREDENTIALS}")
    if key in KEYS:
        advice = _MISPLACED
    elif key in PUBLISH_KEYS:
        advice = "Put it under a line [publish]."
    elif key == "rivals":
        advice = 'Rivals go under a line [watch], as "example.com" = ["rival.com"].'
    elif close := get_close_matches(key.lower(), shapes, 1):
        advice = f"Did you mean {close[0]}?"
    else:
        advice = f"The keys are {', '.join(sorted(shapes))}."
    return InputError(f"{label} is not a known key. {advice}")


def watched_sites(given: Mapping[str, Any] | list[str]) -> dict[str, list[str]]:
    """Each site with its rivals, as host names."""
    watched: dict[str, list[str]] = {}
    for name, rivals in _entries(given) if isinstance(given, Mapping) else ((name, []) for name in given):
        if "." not in name and (name.replace("_", "-") in KEYS or _CREDENTIAL_KEY.search(name)):
            raise _unknown(name.replace("_", "-"), rivals, quoted(f"watch.{name}"), {})
        site = site_named(name, "'watch'")
        label = quoted(f"watch.{site}")
        if not isinstance(rivals, list) or not all(isinstance(rival, str) for rival in rivals):
            raise InputError(f'{label} takes a list of rivals, such as ["a.com", "b.com"], or [] for none.')
        if site in watched:
            raise InputError(f"{label} is there twice.")
        watched[site] = list(dict.fromkeys(site_named(rival, label) for rival in rivals))
        if site in watched[site]:
            raise InputError(f"{label} has itself as a rival.")
    return watched


def _entries(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads example.com without quotes as the key com in a table example."""
    for key, value in table.items():
        if isinstance(value, dict) and value and "." not in key:
            yield from _entries(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def site_named(text: str, label: str) -> str:
    if holds_credentials(text):
        raise InputError(f"{label} has a URL with credentials. {_NO_CREDENTIALS}")
    host = typed_host(text)
    if host is None or "." not in host:
        raise InputError(f"{label} has {quoted(text)}, which is not one site. Write a name such as example.com.")
    return host
