"""The command of each kind of question, made from what the kind declares."""

import io
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import click

from wholinks.client import Client
from wholinks.commands.terminal import print_table, tell, title_of
from wholinks.engine.options import LIMIT, Option
from wholinks.engine.question import Kind, Question
from wholinks.errors import InputError
from wholinks.many import QUESTIONS_FOR_MANY, for_many
from wholinks.writers import formats_of

_TABLE_ROWS = 50
_FOR_MANY = (
    "\n\nA - reads hosts from standard input, one to a line, and adds the column `subject`. "
    "Filters, --limit and --offset then hold for each host."
)


def command_for(kind: Kind) -> click.Command:
    sites = ("old", "new") if kind.compares_releases else ("site",)
    parameters: list[click.Parameter] = [click.Argument([name]) for name in sites]
    if kind.usage:
        parameters.append(click.Argument(["hosts"], nargs=-1, required=True, metavar=kind.usage))
    parameters += [flag_for(kind.form_of(option)) for option in kind.options if option.help]
    formats = click.Choice(["table", *formats_of(kind)])
    parameters.append(click.Option(["--format", "style"], type=formats, default="table", help="[default: table]"))
    example_site = "my-site#spring my-site#autumn" if kind.compares_releases else "my-site"
    for_many_hosts = _FOR_MANY if kind.name in QUESTIONS_FOR_MANY else ""
    text = f"{kind.help}{for_many_hosts}\n\nExample: wholinks {kind.name} {example_site} {kind.example}"
    return click.Command(kind.name, callback=partial(_answer, kind), params=parameters, help=text)


def flag_for(option: Option) -> click.Option:
    flag = [f"--{option.parameter}"]
    if option.type is bool:
        return click.Option(flag, is_flag=True, help=option.help)
    if option.type is tuple:
        return click.Option(flag, multiple=True, metavar=option.metavar, help=f"{option.help} May be repeated.")
    values = click.Choice(list(option.choices)) if option.choices and option.type is str else option.type
    return click.Option(flag, type=values, metavar=option.metavar, help=option.help)


def _answer(kind: Kind, /, style: Any, hosts: Sequence[str] = (), **options: Any) -> int:
    older = Client.open(options.pop("old")).open_release() if kind.compares_releases else None
    site = Client.open(options.pop("new" if older else "site"))
    is_for_many = kind.name in QUESTIONS_FOR_MANY and "-" in hosts
    if kind.hosts is None or is_for_many:
        hosts = [line for host in hosts for line in (_piped_lines() if host == "-" else [host])]
    elif "-" in hosts:
        raise InputError(f"`{kind.name}` does not read hosts from standard input. Name them in place of the -.")
    question = site.question(kind.name, hosts, older=older, **options)
    if style == "table" and not kind.verdict:
        question = _first_page(question)
    if is_for_many:
        question = for_many(question)
    if kind.verdict:
        answer = site.answer(question)
        yes_or_no = "yes" if answer.outcome == "found" else "no"
        click.echo(json.dumps(kind.verdict(answer)) if style.startswith("json") else yes_or_no)
        tell(title_of(answer))
    elif style == "table":
        answer = site.answer(question)
        print_table(answer)
    else:
        answer = site.write(question, sys.stdout, style)
        tell(title_of(answer))
    tell(*answer.notes)
    return question.kind.status(answer)


def _first_page(question: Question) -> Question:
    """Lines that were given are all shown. A list may be far too long for that."""
    is_list = (
        LIMIT in question.kind.options and question.kind.hosts is not None and not question.kind.is_short(question)
    )
    return replace(question, limit=_TABLE_ROWS) if is_list and question.limit is None else question


def _piped_lines() -> list[str]:
    if sys.stdin is None:
        raise InputError("Standard input is closed, so - has no hosts to read.")
    piped = sys.stdin.buffer.read()
    # Excel's "Unicode Text" is UTF-16, which this tells from UTF-8 by the first bytes.
    text = piped.decode(json.detect_encoding(piped), errors="replace")
    return [line.rstrip("\n") for line in io.StringIO(text, newline=None)]
