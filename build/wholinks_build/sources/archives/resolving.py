"""Finds the host that each URL on a page leads to, and the whole URL where that is needed."""

import re
from functools import lru_cache
from urllib.parse import urljoin

from wholinks.backlinks import with_host
from wholinks.names import host_of
from wholinks_build.sources.texts import hostless, trimmed_url, without_passwords

# The scheme and authority of each URL, if it has either, in a text where a NUL comes before every URL.
_ORIGINS = re.compile(r"\0[\x01- ]*((?:[a-zA-Z][a-zA-Z0-9+.-]*+:|[/\\]{2})[/\\]*[^/\\?#\0]{0,4096}|)")
# Other schemes, such as `whatsapp://send`, have no host after their slashes.
_SCHEMES = ("", "http", "https", "ftp", "ftps", "gopher", "gemini", "ws", "wss")
_RELATIVE = re.compile(r"(?:[a-zA-Z]+:)?([^?#]*)(.*)", re.S)
_REMEMBERED_ORIGINS = 1 << 16


class _HostsOfOrigins(dict[str, str | None]):
    """On pages of one scheme. The host is empty if the URL is relative after all, as `https:page` is there."""

    def __init__(self, scheme: str) -> None:
        self._scheme = scheme

    def __missing__(self, origin: str) -> str | None:
        if len(self) == _REMEMBERED_ORIGINS:
            self.clear()
        if not origin:
            self[origin] = ""
            return ""
        own, _, rest = ("", "", origin) if origin[0] in "/\\" else origin.partition(":")
        authority = rest.lstrip("/\\")
        if own.lower() not in _SCHEMES:
            self[origin] = None
        else:
            is_relative = own.lower() == self._scheme and len(rest) - len(authority) < 2
            self[origin] = "" if is_relative else host_of(f"//{authority}")
        return self[origin]


_hosts_of_origins = lru_cache(4)(_HostsOfOrigins)


def hosts_of(urls: list[str], scheme: str) -> list[str | None]:
    """On a page of that scheme. A relative URL gives the empty text, and one without a host None."""
    text = "\0" + "\0".join(urls)
    origins = _ORIGINS.findall(text.replace("\n", "").replace("\r", "").replace("\t", ""))
    if len(origins) > len(urls):
        return hosts_of([url.replace("\0", "%00") for url in urls], scheme) if urls else []
    return list(map(_hosts_of_origins(scheme).__getitem__, origins))


def absolute(url: str, host: str, base: str) -> str:
    """`host` is what `hosts_of` gave for the URL, and `base` is a result of this function.

    The result follows the rule for URLs, so it has no password, and it has the host as the graph spells it.
    """
    url = trimmed_url(url)
    if not host:
        return _joined(base, url)
    if url.startswith((f"https://{host}/", f"http://{host}/")) and url.isprintable() and "#" not in url:
        return without_passwords(url)
    if url.startswith(("/", "\\")):
        url = f"{base.partition(':')[0]}:{url}"
    scheme, _, rest = url.partition(":")
    authority_on = rest.lstrip("/\\")
    return with_host(hostless(f"{scheme}://{authority_on}"), host) or host


def _joined(base: str, url: str) -> str:
    """Only paths are joined, so the result is on the host of `base` whatever the URL holds."""
    scheme, _, authority, base_path = base.split("/", 3)
    parts = _RELATIVE.fullmatch(url)
    assert parts is not None
    path = parts[1].replace("\\", "/")
    if path and not path.startswith("/"):
        path = f"./{path}"
    joined = hostless(urljoin(f"http://host/{base_path}", path + parts[2])).removeprefix("http://")
    return f"{scheme}//{authority}{joined}"
