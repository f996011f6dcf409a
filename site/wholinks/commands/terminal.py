"""Answers on a terminal."""

import sys
from collections.abc import Sequence

import click

from wholinks.engine.answer import Answer, HostFacts
from wholinks.writers import cell

_HEADINGS = {"in_degree": "linkers", "out_degree": "links out", "links_to": "links to"}
_TEXT_COLUMNS = ("host", "links_to", "change")


def printable(text: str) -> str:
    """With whatever could steer a terminal written as an escape."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def tell(*lines: str) -> None:
    """Messages go to standard error."""
    sys.stdout.flush()
    for line in lines:
        click.echo(printable(line), err=True)


def print_table(answer: Answer) -> None:
    if heading := heading_of(answer):
        click.echo(heading)
    if answer.records:
        columns = []
        for name, values in zip(answer.columns, zip(*answer.records, strict=True), strict=True):
            cells = [
                _HEADINGS.get(name, name),
                *(f"{value:,}" if isinstance(value, int) else cell(value) or "-" for value in values),
            ]
            width = max(map(len, cells))
            columns.append([text.ljust(width) if name in _TEXT_COLUMNS else text.rjust(width) for text in cells])
        click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))
    if answer.more and answer.records:
        shown = answer.offset + len(answer)
        tell(
            f"Rows {answer.offset + 1:,} to {shown:,}. For more: --offset {shown}, --limit N, or --format csv for all."
        )
    tell(*(_related(facts, answer) for facts in answer.related))


def heading_of(answer: Answer) -> str:
    hosts: Sequence[str] = [f"{host} with subdomains" if answer.joined is not None else host for host in answer.hosts]
    count = f"{answer.total:,}" if answer.total is not None else "Some"
    count += f" of {answer.whole_total:,}" if answer.whole_total is not None else ""
    one = answer.total == 1 and answer.whole_total is None
    rows, link = f"{count} {answer.level}{'' if one else 's'}", "links" if one else "link"
    within = " within two hops" if "hops" in answer.columns else ""
    first, others = "".join(hosts[:1]), ", ".join(hosts[1:])
    uncaptured = answer.facts is not None and not answer.facts.captured and not answer.total
    steps = (answer.total or 0) - 1
    headings = {
        "in": f"{rows} {link} to {first}{within}",
        "out": f"{first} was not captured" if uncaptured else f"{first} links to {rows.lower()}{within}",
        "mutual": f"{rows} {link} to {first} and back",
        "shared": f"{rows} in common among the linkers of {first}, {others}",
        "gap": f"{rows} {link} to a rival ({others}) and not to {first}",
        "similar": f"{rows} with linkers in common with {first}",
        "lookup": f"{rows} looked up",
        "top": f"The best of {rows}",
        "diff": f"{rows} gained or lost as linkers of {first}",
        "path": f"From {first} to {others} in {steps} link{'s' * (steps != 1)}" if answer.outcome == "found" else "",
    }
    heading = headings.get(answer.question, "")
    rank = f", rank {answer.rank:,}" if answer.rank and len(hosts) == 1 else ""
    return heading and f"{heading} ({answer.level} level{rank})"


def _related(facts: HostFacts, answer: Answer) -> str:
    option = f" (--level {facts.level})" if facts.level != answer.level else ""
    linkers = f"{facts.in_degree:,} linker{'s' * (facts.in_degree != 1)}"
    return f"See also the {facts.level} {facts.host}{option}, with {linkers}."
