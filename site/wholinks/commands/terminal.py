"""Answers on a terminal."""

import sys

import click

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.columns import Column, with_commas
from wholinks.many import ManyAnswer
from wholinks.wording import counted, printable
from wholinks.writers import cell

_WIDEST_TEXT = 60


def tell(*lines: str) -> None:
    """Messages go to standard error."""
    sys.stdout.flush()
    for line in lines:
        click.echo(printable(line), err=True)


def title_of(answer: Answer) -> str:
    rank = f", rank {answer.rank:,}" if answer.rank and len(answer.hosts) == 1 else ""
    return f"{answer.headline} ({answer.level} level{rank})"


def print_table(answer: Answer) -> None:
    click.echo(printable(title_of(answer)))
    if answer.rows:
        columns = [_aligned(column, answer.rows.column(column.name)) for column in answer.columns]
        click.echo("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))
        if answer.more and isinstance(answer, ManyAnswer):
            tell("Some hosts have more rows. For those: --limit N, or --format csv for all.")
        elif answer.more:
            rows = f"Rows {answer.offset + 1:,} to {answer.reached:,}."
            tell(f"{rows} For more: --offset {answer.reached}, --limit N, or --format csv for all.")
    tell(*(_related(facts, answer) for facts in answer.related))


def _aligned(column: Column, values: list[object]) -> list[str]:
    texts = [with_commas(value) if type(value) is int else cell(value) or "-" for value in values]
    if column.is_free_text:
        # A URL that is cut leads nowhere.
        texts = [printable((text if column.is_url else _cut(text)).replace("\n", " ")) for text in texts]
    texts.insert(0, column.heading.lower())
    width = min(max(map(len, texts)), _WIDEST_TEXT) if column.is_url else max(map(len, texts))
    return [text.rjust(width) if column.is_number else text.ljust(width) for text in texts]


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_TEXT else text[: _WIDEST_TEXT - 3] + "..."


def _related(facts: HostFacts, answer: Answer) -> str:
    option = f" (--level {facts.level})" if facts.level != answer.level else ""
    return f"See also the {facts.level} {facts.host}{option}, with {counted(facts.in_degree, 'linker')}."
