"""Says what a file that is no link list looks like. That only words a refusal, and decides nothing."""

import re

_KINDS = {
    "a log": r"\W?(?:\d{4}-\d\d-\d\d[T ]\d\d:|[A-Z][a-z]{2} +\d+ \d\d:\d\d)|.*\[\d\d/\w{3}/\d{4}:",
    "YAML": r"(?:- )?[\w-]+:(?: |$)|- \S|---",
    "source code": r"(?:import|from|def|class|return|if|for|const|let|var)\b.*[\w.]|.*[;{}):]$|.* [-+]?= ",
    "a table of numbers": r"[-+\d.,:eE% ]+$",
    "prose": r"(?:[^\W\d]+\W+){5}",
}
_LONGEST = 300


def what_it_looks_like(rows: list[list[str]]) -> str:
    lines = [line for row in rows if (line := " ".join(row).strip()[:_LONGEST])]
    for kind, pattern in _KINDS.items():
        if 2 * sum(re.match(pattern, line) is not None for line in lines) > len(lines):
            return kind
    is_table = len({len(row) for row in rows if row}) == 1 and len(max(rows, key=len)) > 1
    return "a table of words or numbers" if is_table else "plain text"
