"""The one rule that turns what people write into a host name, and the reversed form that orders the graph."""

import re

LONGEST_NAME = 253
_LONGEST_AUTHORITY = 4096

# A scheme counts only with its slashes: `example.com:8080` has none, and `mailto:` is caught below.
_AUTHORITY = re.compile(r"(?P<scheme>https?:[/\\]*|(?:[a-z][a-z0-9+.-]*:)?[/\\]{2})?(?P<rest>[^/\\?#]*)", re.I | re.A)
_HOST_AND_PORT = re.compile(r"(\[[0-9a-fA-F:.]{2,45}\]|[^:]+)(?::[0-9]*)?")
_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\]")
_IPV4 = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_BARE_IPV6 = re.compile(r"(?=.*::|(?:[^:]*:){7})[0-9a-fA-F:]{3,39}")
_SCHEMES_WITHOUT_HOST = ("file:", "javascript:", "data:", "mailto:", "tel:", "sms:", "fax:", "callto:")


def host_of(text: str) -> str | None:
    """The ASCII name of the host that a URL or a bare name stands for, or None if it names no host."""
    text = text.strip()
    parts = _AUTHORITY.match(text, 0, _LONGEST_AUTHORITY)
    if parts is None or parts.end() == _LONGEST_AUTHORITY or text[:12].lower().startswith(_SCHEMES_WITHOUT_HOST):
        return None
    # Without a scheme, `post@example.com` is a mail address and not a user name before a host.
    authority = parts["rest"].rpartition("@")[2] if parts["scheme"] else parts["rest"]
    found = _HOST_AND_PORT.fullmatch(f"[{authority}]" if _BARE_IPV6.fullmatch(authority) else authority)
    if found is None:
        return None
    name = found[1]
    if "%" in name:
        from urllib.parse import unquote

        name = unquote(name)
    name = (name.lower() if name.isascii() else _encode_international(name)).removesuffix(".")
    return name if len(name) <= LONGEST_NAME and _NAME.fullmatch(name) else None


def _encode_international(name: str) -> str:
    """IDNA 2008 after the UTS 46 mapping, label by label, so that underscores and emoji pass as in browsers."""
    import idna  # Its tables are large and few names need them.

    try:
        labels = idna.uts46_remap(name, std3_rules=False).split(".")
    except UnicodeError:
        return ""
    return ".".join(label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in labels)


def reverse(name: str) -> str:
    """`www.example.com` to `com.example.www`, and back."""
    return ".".join(name.split(".")[::-1])


def range_under(key: str) -> tuple[str, str]:
    """The half-open range of the reversed names under `key`. It leaves out `key` itself, which sorts apart."""
    return key + ".", key + "/"


def is_under(host: str, suffixes: tuple[str, ...]) -> bool:
    """Whether the host is one of `suffixes` or lies under one, by whole labels."""
    return host.endswith(suffixes) and any(host == suffix or host.endswith(f".{suffix}") for suffix in suffixes)


def is_address(host: str) -> bool:
    return host.startswith("[") or _IPV4.fullmatch(host) is not None


def unicode_form(host: str) -> str:
    """The name as its owner writes it. A name that would not encode back to `host` stays in ASCII."""
    if "xn--" not in host:
        return host
    try:
        shown = ".".join(x[4:].encode().decode("punycode") if x.startswith("xn--") else x for x in host.split("."))
    except UnicodeError:
        return host
    return shown if shown.isprintable() and host_of(shown) == host else host
