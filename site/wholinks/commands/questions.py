"""The commands that ask a site a question."""

import json
import sys
from dataclasses import replace
from typing import Any

import click

from wholinks.client import Client
from wholinks.commands.host_lines import hosts_in
from wholinks.commands.terminal import heading_of, print_table, tell
from wholinks.engine.answer import Answer
from wholinks.engine.question import QuestionKind
from wholinks.errors import UnknownHostError
from wholinks.writers import Writer
from wholinks_build.cli.options import (
    format_option,
    level_option,
    list_options,
    release_option,
    site_argument,
    subject_options,
)

_TABLE_ROWS = 50
_GAVE_UP = 4
_hops_option = click.option(
    "--hops", type=int, default=1, metavar="N", help="2 adds the hosts that are two links away."
)


def _ask(
    kind: QuestionKind, site: str, hosts: list[str], style: Any, older: Client | None = None, **options: Any
) -> Answer:
    graph = Client(site)
    question = graph.question(kind, hosts, **options)
    if style == "table":
        paged = question.limit is None and kind != "path"
        answer = graph.answer(replace(question, limit=_TABLE_ROWS) if paged else question, older)
        print_table(answer)
    else:
        answer = graph.write(question, sys.stdout, style, older)
        tell(*filter(None, [heading_of(answer)]))
    tell(*answer.notes)
    return answer


@click.command("in")
@site_argument
@click.argument("host")
@_hops_option
@list_options
def inbound(site: str, host: str, **options: Any) -> None:
    """Who links to HOST, best first.

    Example: wholinks in my-site example.com --only edu --format csv
    """
    _ask("in", site, [host], **options)


@click.command("out")
@site_argument
@click.argument("host")
@_hops_option
@list_options
def outbound(site: str, host: str, **options: Any) -> None:
    """What HOST links to, best first.

    Example: wholinks out my-site example.com --subdomains
    """
    _ask("out", site, [host], **options)


@click.command()
@site_argument
@click.argument("host")
@list_options
def mutual(site: str, host: str, **options: Any) -> None:
    """Hosts that link to HOST and that it links to.

    Example: wholinks mutual my-site example.com
    """
    _ask("mutual", site, [host], **options)


@click.command()
@site_argument
@click.argument("hosts", nargs=-1, required=True, metavar="HOST HOST...")
@click.option("--at-least", type=int, metavar="K", help="Linking to K of them is enough.")
@list_options
def shared(site: str, hosts: list[str], **options: Any) -> None:
    """Sites that link to all of the hosts.

    Example: wholinks shared my-site example.com example.org example.net --at-least 2
    """
    _ask("shared", site, hosts, **options)


@click.command()
@site_argument
@click.argument("host")
@click.argument("rivals", nargs=-1, required=True, metavar="RIVAL...")
@list_options
def gap(site: str, host: str, rivals: list[str], **options: Any) -> None:
    """Sites that link to a rival and not to HOST.

    Those that link to the most rivals come first, then the best.

    Example: wholinks gap my-site example.com example.org example.net --max-out 1000
    """
    _ask("gap", site, [host, *rivals], **options)


@click.command()
@site_argument
@click.argument("host")
@list_options
def similar(site: str, host: str, **options: Any) -> None:
    """Sites that the same sites link to.

    Example: wholinks similar my-site example.com
    """
    _ask("similar", site, [host], **options)


@click.command()
@site_argument
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@subject_options
def path(site: str, source: str, target: str, **options: Any) -> int:
    """A shortest chain of links, both ends included.

    Example: wholinks path my-site example.com example.org
    """
    answer = _ask("path", site, [source, target], **options)
    if answer.outcome == "found":
        return 0
    ends = " to ".join(answer.hosts)
    tell(
        f"There is no path from {ends} ({answer.level} level)."
        if answer.outcome == "none"
        else f"Gave up: it is not known whether a path leads from {ends}."
    )
    return 1 if answer.outcome == "none" else _GAVE_UP


@click.command()
@site_argument
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@subject_options
def links(site: str, source: str, target: str, style: str, **options: Any) -> None:
    """Whether FROM links straight to TO: yes or no.

    Example: wholinks links my-site example.com example.org
    """
    graph = Client(site)
    answer = graph.link(source, target, **options)
    linked = answer.outcome == "found"
    result = {"from": answer.hosts[0], "to": answer.hosts[1], "level": answer.level, "links": linked}
    click.echo(json.dumps(result) if style.startswith("json") else "yes" if linked else "no")
    tell(f"{answer.hosts[0]} {'links' if linked else 'does not link'} to {answer.hosts[1]} ({answer.level} level).")


@click.command()
@site_argument
@list_options
def top(site: str, **options: Any) -> None:
    """The best-ranked hosts.

    Example: wholinks top my-site --level domain --only org
    """
    _ask("top", site, [], **options)


@click.command()
@click.argument("old")
@click.argument("new")
@click.argument("host")
@click.option("--change", type=click.Choice(["new", "lost"]), help="Only this kind of change.")
@list_options
def diff(old: str, new: str, host: str, **options: Any) -> None:
    """Linkers of HOST that were gained and lost.

    OLD and NEW are two sites, or two releases of one, written SITE#NAME.

    Example: wholinks diff my-site#spring my-site#autumn example.com
    """
    _ask("diff", new, [host], older=Client(old), **options)


@click.command()
@site_argument
@click.argument("hosts", nargs=-1, required=True, metavar="HOST...")
@level_option
@release_option
@format_option
def lookup(site: str, hosts: list[str], style: Any, **options: Any) -> None:
    """The rank and degrees of each host.

    A - reads hosts from standard input, one a line. Those that are not in the graph have empty cells.

    Example: wholinks lookup my-site example.com example.org --format csv
    """
    with click.open_file("-", encoding="utf-8-sig", errors="replace") as piped:
        names = [name for host in hosts for name in (hosts_in(piped, "standard input") if host == "-" else [host])]
    answer = Client(site).lookup(names, **options)
    if style == "table":
        print_table(answer)
    else:
        writer = Writer(answer, style)
        click.echo(writer.opening() + writer.rows(answer.records) + writer.closing(), nl=False)
        tell(heading_of(answer))
    tell(*answer.notes)
    if unknown := [record[0] for record in answer.records if record[1] is None]:
        raise UnknownHostError(unknown)


COMMANDS = (inbound, outbound, mutual, shared, gap, similar, path, links, top, diff, lookup)
