"""The rules for a backlink's URLs, anchor and `rel`, whatever its source.

The processes that read archives import this, so it imports nothing heavy.
"""

import re
from functools import lru_cache

from wholinks.backlinks import LONGEST_ANCHOR, LONGEST_REL, is_followed

# It ends the host where the name rule does.
_URL = re.compile(
    r"(?:(?P<web>https?):[/\\]*|(?:(?P<other>[a-z][a-z0-9+.-]*):)?[/\\]{2,})?(?P<authority>[^/\\?#]*)(?P<rest>[^#]*)",
    re.I | re.A,
)
_PORT = re.compile(r"(?:\[.*\]|[^:]*):0*([0-9]+)")
_DEFAULT_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443", "ftp": "21", "gopher": "70", "gemini": "1965"}
_AROUND_A_URL = "".join(map(chr, range(ord(" ") + 1)))
_BREAKS = re.compile(r"[\t\r\n]")
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
# Without those that are white space.
_CONTROLS = re.compile("[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
# In a URL that stands within a text, each sign may be percent-encoded, up to three times over.
_ENCODED = "%(?:25){0,2}"
_CREDENTIALS = re.compile(
    rf"""
    (?P<slashes>(?P<slash>/|{_ENCODED}2f)(?P=slash))
    (?:(?!(?P=slash)|{_ENCODED}3[af])[^\s/?#&:])*+ (?::|{_ENCODED}3a)      # The user's name.
    (?![0-9]+(?:&|{_ENCODED}(?:2f|3f|26)))                              # That would be a host and its port.
    (?:(?!(?P=slash))[^\s/?#])*? (?:@|{_ENCODED}40)                     # The password,
    (?:(?:(?!&[\w-]*=|{_ENCODED}(?:2f|3f|26|23))[^\s/?#])* (?:@|{_ENCODED}40))?  # which may hold an @ itself.
    """,
    re.I | re.X,
)


def trimmed_url(url: str) -> str:
    """Without what browsers drop: spaces and controls around it, and tabs and line breaks anywhere."""
    url = url.strip(_AROUND_A_URL)
    return url if url.isprintable() else _BREAKS.sub("", url)


def hostless(url: str) -> str:
    """A URL that names a host, as `with_host` takes it. A bare host gives the empty text.

    Bytes that are not UTF-8 are expected as `surrogateescape` decodes them. Only a port and then a slash ever
    follow the place of the host, so no parser can find another host in the result.
    """
    parts = _URL.match(trimmed_url(url))
    assert parts is not None
    web, other, authority, rest = parts.groups()
    scheme = (web or other or "").lower()
    if not scheme and not rest.startswith("/"):
        return ""
    found = _PORT.fullmatch(authority.rpartition("@")[2]) if ":" in authority else None
    port = f":{found[1]}" if found and found[1] != _DEFAULT_PORTS.get(scheme) else ""
    path = rest[1:] if rest.startswith(("/", "\\")) else rest
    if not path.isprintable():
        path = _UNSAFE.sub(_percent_encoded, path)
    path = without_passwords(f"/{path}")
    return f"{scheme}://{port}{path}" if scheme else f"{port}{path}"


def without_passwords(text: str) -> str:
    """Without the `user:password@` of any URL within it."""
    if "@" in text or ("%" in text and "40" in text):
        return _CREDENTIALS.sub(r"\g<slashes>", text)
    return text


def _percent_encoded(found: re.Match[str]) -> str:
    is_a_byte = "\udc80" <= found[0] <= "\udcff"
    return "".join(
        f"%{byte:02X}" for byte in found[0].encode(errors="surrogateescape" if is_a_byte else "surrogatepass")
    )


def anchor_text(text: str) -> str:
    return without_passwords(" ".join(_words(text)))[:LONGEST_ANCHOR].rstrip()


@lru_cache(1 << 10)
def rel_text(text: str) -> str:
    """Where not all words fit, those that make a link not followed are kept first."""
    kept, room = [], LONGEST_REL + 1
    for word in sorted(set(_words(text.lower().replace(",", " "))), key=lambda word: (is_followed(word), word)):
        if (size := len(word.encode()) + 1) <= room:
            kept.append(word)
            room -= size
    return " ".join(sorted(kept))


def has_stray_bytes(text: str) -> bool:
    """Of a text that `surrogateescape` decoded."""
    return _SURROGATES.search(text) is not None


def _words(text: str) -> list[str]:
    if not text.isprintable():
        text = _SURROGATES.sub("\ufffd", _CONTROLS.sub("", text))
    return text.split()
