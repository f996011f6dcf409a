"""The commands that start a project, and keep its published site up to date."""

import signal
from pathlib import Path
from typing import Any

import click

from wholinks.commands.terminal import tell
from wholinks_build.cli.building import stop_at_once
from wholinks_build.cli.options import config_option, no_filters
lazy from wholinks_build.project.config import Project
lazy from wholinks_build.project.starting import start_project
lazy from wholinks_build.project.updating import update_site


class _WithRivals(click.Command):
    """Click gives an option one value, and --rivals takes all up to the next option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for argument in args:
            follows_a_rival = spelled_out[-2:-1] == ["--rivals"] and not argument.startswith("-")
            spelled_out += ["--rivals", argument] if follows_a_rival else [argument]
        return super().parse_args(ctx, spelled_out)


@click.command(cls=_WithRivals)
@click.argument("site", metavar="HOST")
@click.option("--rivals", multiple=True, metavar="HOST...", help="The sites to compare it with.")
@click.option(
    "--install",
    metavar="REQUIREMENT",
    help="What the workflow gives pip to install wholinks.  [default: where this copy came from]",
)
def init(site: str, rivals: tuple[str, ...], install: str | None) -> None:
    """Start a project that watches a site.

    It writes wholinks.toml, and a GitHub Actions workflow that adds each month's Common Crawl release to a site on
    GitHub Pages. It overwrites nothing.

    Example: wholinks init example.com --rivals example.org example.net
    """
    tell(*start_project(site, rivals, install))


@click.command()
@config_option
@click.option("-o", "--output", metavar="SITE", help="A new or empty folder.  [default: the project's]")
@click.option("--base-url", metavar="URL", help="Where the site is published.  [default: the project's]")
@click.option(
    "--first-run",
    is_flag=True,
    envvar="WHOLINKS_FIRST_RUN",
    show_envvar=True,
    help="Start a history if that URL has no site.",
)
@no_filters
def update(config: Path | None, first_run: bool, **options: Any) -> None:
    """Fetch a project's published site, and build on it.

    A Common Crawl release that the site has already is not downloaded. If the site cannot be read, nothing is built.
    Deploy the folder afterwards.

    Example: wholinks update --base-url https://you.github.io/links/ -o next
    """
    signal.signal(signal.SIGINT, stop_at_once)
    project = Project.read(config, "Give --config FILE")
    tell(str(update_site(first_run=first_run, **project.for_build(options))))


COMMANDS = (init, update)
