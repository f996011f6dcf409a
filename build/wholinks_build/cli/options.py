"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from wholinks.writers import FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


site_argument = click.argument("site")
release_option = click.option("--release", metavar="NAME", help="The release to read.  [default: the newest]")
no_drop_option = click.option(
    "--no-drop", is_flag=True, help="Go on without a list, although the site withholds hosts."
)
level_option = click.option(
    "--level",
    type=click.Choice(["host", "domain"]),
    help="The graph to ask.  [default: host; domain for gap, shared and similar]",
)
format_option = click.option(
    "--format", "style", type=click.Choice(["table", *FORMATS]), default="table", help="[default: table]"
)
subject_options = stacked(
    level_option,
    click.option(
        "--subdomains", is_flag=True, help="Join each host with all under it, and leave out links among them."
    ),
    release_option,
    click.option(
        "--effort", type=int, default=1, metavar="N", help="Multiply every cap on the work done in a large graph."
    ),
    format_option,
)
list_options = stacked(
    click.option("--limit", type=int, metavar="N", help="Give at most N rows.  [default: 50 in the table, else all]"),
    click.option("--offset", type=int, default=0, metavar="N", help="Pass over the first N rows."),
    click.option(
        "--order",
        type=click.Choice(["rank", "name"]),
        default="rank",
        help="Name order is by reversed name.  [default: rank]",
    ),
    click.option("--only", multiple=True, metavar="SUFFIX", help="Only hosts under this suffix. May be repeated."),
    click.option("--exclude", multiple=True, metavar="SUFFIX", help="No hosts under this suffix. May be repeated."),
    click.option("--max-rank", type=int, metavar="N", help="Only the best N hosts of the graph."),
    click.option("--skip-top", type=int, default=0, metavar="N", help="None of the best N hosts of the graph."),
    click.option("--max-out", type=int, metavar="N", help="No hosts that link to more than N."),
    subject_options,
)


def _refuse(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        raise click.UsageError(
            f"{option.opts[0]} only filters a list as it is shown, and would withhold nothing here. "
            "To take hosts out of a site, use `wholinks build --drop FILE`."
        )


no_filters = stacked(
    *(
        click.option(name, multiple=True, hidden=True, expose_value=False, is_eager=True, callback=_refuse)
        for name in ("--only", "--exclude", "--max-rank", "--skip-top", "--max-out", "--limit", "--offset")
    )
)
