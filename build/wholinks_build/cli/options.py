"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def stacked[Command: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


site_argument = click.argument("site")
release_option = click.option("--release", metavar="NAME", help="[default: the newest]")
config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="The project's file.  [default: wholinks.toml]"
)
no_drop_option = click.option(
    "--no-drop", is_flag=True, help="Go on without a list, although the site withholds hosts."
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
