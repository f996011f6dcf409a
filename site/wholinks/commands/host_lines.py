"""A short list of hosts that a person made, for `lookup`."""

import re
from collections.abc import Iterable
from itertools import takewhile

from wholinks.errors import InputError, quoted
from wholinks.names import host_of

_COMMENT = re.compile(r"(^|\s)#.*")
_HEADERS = {"host", "hosts", "domain", "domains", "site", "sites", "url", "urls", "website", "websites", "name"}


def hosts_in(lines: Iterable[str], label: object) -> list[str]:
    """One host or URL a line, or in a table's first column.

    Blank lines, `#` comments, a header and its title are passed over.
    """
    lines = list(lines)
    rows = [
        [cell.strip(' "\r\n').removeprefix("*.") for cell in re.split(r"[\t,;]", _COMMENT.sub("", line))]
        for line in lines
    ]
    above_the_hosts = takewhile(lambda row: "." not in (host_of(row[0]) or ""), rows)
    start = max((number for number, row in enumerate(above_the_hosts, 1) if row[0].lower() in _HEADERS), default=0)
    hosts: list[str] = []
    for number, (line, (first, *others)) in enumerate(zip(lines[start:], rows[start:], strict=True), start + 1):
        if not first and not any(others):
            continue
        if (host := host_of(first)) is None:
            raise InputError(
                f"{label}, line {number}: {quoted(line.strip())} names no host. Put one host or URL on each line."
            )
        if "/" not in first and any(re.fullmatch(r"[\w.-]+\.[a-z]{2,}", other) for other in others):
            raise InputError(
                f"{label}, line {number}: {quoted(line.strip())} names several hosts. Put one on each line."
            )
        hosts.append(host)
    return hosts
