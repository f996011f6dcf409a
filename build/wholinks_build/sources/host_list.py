"""A short list of hosts that a person made, for `--around`, `--drop` and `lookup`."""

import re
from collections.abc import Iterable
from pathlib import Path

from wholinks.errors import InputError, quoted
from wholinks.names import host_of

_LARGEST_FILE = 64 << 20
_HEADERS = {"host", "hosts", "domain", "domains", "site", "sites", "url", "urls", "website", "websites", "name"}


def hosts_in(lines: Iterable[str], label: object) -> list[str]:
    """One host or URL a line, or in a table's first column. Blank lines, `#` comments and a header are passed over."""
    hosts: list[str] = []
    for number, line in enumerate(lines, 1):
        text = re.sub(r"(^|\s)#.*", "", line)
        first, *others = (cell.strip(' "\r\n').removeprefix("*.") for cell in re.split(r"[\t,;]", text.strip(" ")))
        if (not first and not any(others)) or (not hosts and first.lower() in _HEADERS):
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


def read_host_list(path: Path) -> list[str]:
    from webencodings import decode

    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is larger than {_LARGEST_FILE >> 20} MiB, the limit for a list of hosts.")
        hosts = hosts_in(decode(path.read_bytes(), "utf-8")[0].splitlines(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if not hosts:
        raise InputError(f"{path} names no host. Put one host or URL on each line.")
    return list(dict.fromkeys(hosts))
