"""Hosts in text that people type and paste: in quotes or brackets, several at once, or in a spreadsheet's row."""

import re
from itertools import chain

from wholinks.errors import InputError, quoted
from wholinks.names import LONGEST_NAME, host_of

_WRAPPING = " \t\r\n\ufeff\"'<>()“”‘’«»,;"  # noqa: RUF001
# What spreadsheets and data frames write in an empty cell.
_PLACEHOLDERS = {"NA", "N/A", "n/a", "NULL", "None", "NaN", "nan", "<NA>"}
_FILE_TYPE = r"(?:s?html?|php|aspx?|pdf)\b"
_STARTS_A_HOST = re.compile(rf"[\"'<]*(?:https?://|[\w-]+(?:\.[\w-]+)*\.(?!{_FILE_TYPE})[^\W\d]{{2}})", re.I)
_DOTTED = re.compile(rf"\.(?!{_FILE_TYPE}$)[a-z][^.]*$|(\.[0-9]+){{3}}|:")
_PLAIN_NAME = re.compile(r"(?:[a-z0-9-]++\.)++[a-z]++")
# Around a name in a sentence, a numbered list, Markdown or Search Console.
_BETWEEN_WORDS = re.compile(r"[\s,;()\[\]]+|sc-domain:|\*\.")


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
    """The first host in a line that may have more cells. A cell that is all one host comes before a word in a cell."""
    if len(line) <= LONGEST_NAME and _PLAIN_NAME.fullmatch(line):
        return line
    cells = re.split(r"[\t,;]", line)
    words = (word for word in _BETWEEN_WORDS.split(line) if _STARTS_A_HOST.match(word) and "@" not in word)
    dotted = (host for host in map(typed_host, chain(cells, words)) if host and _DOTTED.search(host))
    return next(dotted, None) or typed_host(cells[0])
