"""Whether columns that were found, and not asked for, hold links.

Any word or number is a valid host name, so without this nearly any text would give a graph.
"""

import re
from collections.abc import Sequence

from wholinks_build.sources.tables.head import Head, is_number, looks_like_host
from wholinks_build.sources.tables.hosts import host_in

_MOST_TITLES = 5
# Lists that block advertising send each name to one of these.
_NOWHERE = ("0.0.0.0", "127.0.0.1")


def holds_links(head: Head, ends: Sequence[int], has_names: bool) -> bool:
    """`ends` is one column for a list of linkers. With `has_names`, an id that has no name will be an error."""
    is_doubtful = not head.header or (head.spaced and not head.is_known)
    if is_doubtful and not _is_regular(head, ends):
        return False
    if has_names and not any(at in head.hosts for at in ends):
        return True
    if all(at in head.hosts for at in ends) and head.width == len(ends) == 2:
        return True
    if not any(map(head.holds_words, ends)):
        return True
    return len(ends) == 2 and (head.header is not None or head.width == 2) and _are_ids(head, ends)


def _are_ids(head: Head, ends: Sequence[int]) -> bool:
    """Numbers, or words of which some stand at both ends, as the nodes of a graph do."""
    sources, targets = ({cell.strip() for cell in head.column(at)} for at in ends)
    cells = [cell for at in ends for cell in head.column(at)]
    if 10 * sum(map(is_number, cells)) >= 9 * len(cells) and any(map(is_number, targets)):
        return True
    if head.spaced and not head.header and len(head.rows) < len(head.body):
        return False
    are_names = all(host_in(cell) and not re.fullmatch(r"[-\d.]+", cell) for cell in sources | targets)
    return are_names and 4 * len(sources & targets) >= min(len(sources), len(targets))


def _is_regular(head: Head, ends: Sequence[int]) -> bool:
    """Without a header, only the shape of its rows tells a list from a text in which hosts occur."""
    rows = [row for row in head.rows if _is_link(row, ends, head.spaced)]
    titles = len(head.body) - len(head.rows)
    if 2 * len(rows) <= len(head.rows) or titles > max(_MOST_TITLES, len(rows)):
        return False
    if all(row[ends[0]].strip() in _NOWHERE for row in rows):
        return False
    has_words = any(_has_word(cell) for row in rows for at, cell in enumerate(row) if at not in ends)
    is_log = has_words and any(map(head.holds_addresses, ends))
    return not is_log


def _is_link(row: Sequence[str], ends: Sequence[int], spaced: bool) -> bool:
    if len(row) <= ends[-1]:
        return False
    if spaced:
        # Any sentence splits at its spaces. So only numbers, dates and arrows may stand before or between the ends.
        before = [cell for at, cell in enumerate(row[: ends[-1]]) if at not in ends]
        if not all(re.fullmatch(r"\d[\d.:/TZ+-]*|->|→", cell) for cell in before):
            return False
        is_assignment = len(row) > ends[-1] + 1 and re.fullmatch(r"[-+*/|&:<>!=]*=", row[ends[-1] + 1])
        if is_assignment:
            return False
    is_pair_of_names = len(ends) == 2 and all(host_in(row[at]) for at in ends)
    return is_pair_of_names or any(looks_like_host(row[at]) for at in ends)


def _has_word(cell: str) -> bool:
    return re.search("[a-zA-Z]{2}", cell) is not None
