"""Hosts in text that people type and paste: in quotes or brackets, several at once, or in a spreadsheet's row."""

import re

from wholinks.errors import InputError, quoted
from wholinks.names import host_of

_WRAPPING = " \t\r\n\ufeff\"'<>()“”‘’«»,;"  # noqa: RUF001
# What spreadsheets and data frames write in an empty cell.
_PLACEHOLDERS = {"NA", "N/A", "n/a", "NULL", "None", "NaN", "nan", "<NA>"}
_STARTS_A_HOST = re.compile(
    r"[\"'<]*(?:https?://|[\w-]+(?:\.[\w-]+)*\.(?!s?html?\b|php\b|aspx?\b|pdf\b)[^\W\d]{2})", re.I
)


def typed_host(text: str) -> str | None:
    return None if text.strip() in _PLACEHOLDERS else host_of(text.strip(_WRAPPING))


def require_host(text: str) -> str:
    host = typed_host(text)
    if host is None:
        raise InputError(f"{quoted(text)} names no host. Give a name such as example.com, or a URL.")
    return host


def split_hosts(text: str, separators: str = ",;") -> list[str]:
    """The names or URLs in a list. Within a URL's path, a separator counts only before another host."""
    found: list[str] = []
    pieces = re.split(f"([{separators}]+)", text)
    for separator, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        in_path = bool(found) and re.search(r"[^/:]/", found[-1]) is not None
        in_query = in_path and "?" in found[-1] and separator == "," and "://" not in piece
        if in_query or (in_path and "\n" not in separator and not _STARTS_A_HOST.match(piece.strip())):
            found[-1] += separator + piece
        elif piece.strip():
            found.append(piece)
    return found


def pasted_hosts(text: str) -> list[str]:
    return split_hosts(text, r",;\s")


def host_in_row(line: str) -> str | None:
    """The first host in a line that may have more cells."""
    hosts = [typed_host(cell) for cell in re.split(r"[\t,;]", line)]
    dotted = (host for host in hosts if host and re.search(r"\.[a-z]|(\.[0-9]+){3}|:", host))
    return next(dotted, hosts[0])
