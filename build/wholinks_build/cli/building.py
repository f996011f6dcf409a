"""The commands that build."""

import gc
import os
import signal
from importlib import import_module
from pathlib import Path
from typing import Any

import click
lazy import psutil

import wholinks_build
from wholinks.commands.terminal import tell
from wholinks.drivers.driver import collector_paused
from wholinks.provenance import LEVELS
from wholinks_build.cli.options import config_option, no_drop_option, no_filters, stacked
lazy from wholinks_build.project.config import Project


def _columns(context: click.Context, option: click.Parameter, value: str | None) -> tuple[str, ...] | None:
    if value is not None and (value.count(",") > 1 or not value.partition(",")[0].strip()):
        raise click.BadParameter("give two columns with a comma between them, such as `Source,Destination` or `2,1`")
    return None if value is None else tuple(column.strip() for column in value.split(","))


_shared_options = stacked(
    click.option(
        "--rank-by",
        metavar="NAME",
        help="pagerank, harmonic, indegree, katz, eigenvector or authority.  "
        "[default: the source's own ranks or ratings, else pagerank]",
    ),
    click.option("--top", type=int, metavar="N", help="Keep the best N hosts."),
    click.option("--around", metavar="FILE", help="Keep the listed sites, their neighbours, and the links among them."),
    click.option("--drop", metavar="FILE", help="Withhold the listed hosts and all under them, from every release."),
    no_drop_option,
    click.option(
        "--evidence", is_flag=True, help="Keep each backlink's page, anchor, kind and dates, and publish them."
    ),
    click.option(
        "--kinds", metavar="KIND,...", help="Which references count: link, resource or redirect.  [default: all]"
    ),
    click.option(
        "--columns",
        metavar="SOURCE,TARGET",
        callback=_columns,
        help="The two columns, by name or by number from 1. With --target, the source alone.",
    ),
    click.option("--names", metavar="FILE", help="A table of ids and host names, for a list of ids."),
    click.option("--target", metavar="HOST", help="The host that a list of linkers alone links to."),
    click.option("--keep-lost", is_flag=True, help="Keep the rows that an export marks as lost."),
    click.option("--since", metavar="DATE", help="Only captures and dated rows from this year, month or day on."),
    click.option("--until", metavar="DATE", help="Only those up to and including this year, month or day."),
    click.option("--skip-damaged", is_flag=True, help="Go on without damaged web archives."),
    click.option(
        "--mirror", metavar="URL", help="Fetch Common Crawl's releases, and the list of them, from this copy."
    ),
    click.option(
        "--cache",
        metavar="FOLDER",
        help="Where downloads and each archive's result are kept.  [default: in the user's cache folder]",
    ),
    click.option(
        "--memory", metavar="SIZE", help="For all processes together.  [default: 4GB, or half of a smaller machine]"
    ),
    click.option("--jobs", type=int, metavar="N", help="Tasks at a time.  [default: the number of cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on a Dask cluster that shares this storage."),
    no_filters,
)


def _load_the_builder() -> None:
    """Its imports make many objects and no garbage, so the collector is spared them, now and later."""
    with collector_paused():
        import_module("wholinks_build.building")
        gc.freeze()


def stop_at_once(*_: object) -> None:
    """A build is made to outlive a kill, so Ctrl-C need not wait for the tasks under way."""
    for child in psutil.Process().children(recursive=True):
        child.kill()
    os.write(2, b"\nwholinks: Interrupted. The same command goes on from the stages that are finished.\n")
    os._exit(130)


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("-o", "--output", metavar="SITE", help="A new or empty folder, or a site to add a release to.")
@config_option
@click.option("--level", type=click.Choice([*LEVELS, "both"]), help="[default: both]")
@click.option(
    "--host", metavar="PROFILE", help="generic, github-pages, cloudflare-pages, netlify, s3 or r2.  [default: generic]"
)
@click.option("--release", metavar="NAME", help="[default: Common Crawl's id, or the sources' base names]")
@click.option("--date", metavar="DATE", help="The release's year, month or day.  [default: by its sources or name]")
@click.option(
    "--split-by", type=click.Choice(["year", "month"]), help="A release for each period of archives or dated tables."
)
@click.option(
    "--watch", metavar="FILE", help="The sites that get a report, a feed and a badge.  [default: those of --around]"
)
@click.option("--keep", type=int, metavar="N", help="Remove all but the newest N releases.")
@click.option("--title", metavar="TEXT", help="The name of the site.")
@click.option("--description", metavar="TEXT", help="What the graph is.")
@click.option("--creator", metavar="TEXT", help="Who made it.")
@click.option("--license", metavar="TEXT", help="The terms of its data.")
@click.option("--base-url", metavar="URL", help="Where the site will be, for canonical links and the sitemap.")
@click.option("--data-url", metavar="URL", help="Where its data/ folder will be, if on another host.")
@click.option(
    "--replay-url", metavar="TEMPLATE", help="Where an archive shows a captured page, with {timestamp} and {url}."
)
@click.option("--templates", metavar="FOLDER", help="Templates that override the built-in ones.")
@_shared_options
def build(config: Path | None, **options: Any) -> None:
    """Build a site.

    A SOURCE is a link list, a web archive, a folder of those, - for standard input, an index, a site, or a Common
    Crawl release: its folder, commoncrawl:latest or commoncrawl:ID. A site keeps its title, texts, URLs, host
    profile, level, ranking and templates from one build to the next.

    Without a SOURCE, or with --config, it builds the project's file. Options given here win over that.

    Example: wholinks build links.tsv -o my-site --title "Our links"
    """
    signal.signal(signal.SIGINT, stop_at_once)
    if config or not options["sources"]:
        options = Project.read(config, "Give a SOURCE and -o SITE").for_build(options)
    elif options["output"] is None:
        raise click.UsageError("Missing option '-o' / '--output'.")
    _load_the_builder()
    tell(str(wholinks_build.build_site(**options)))


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("-o", "--output", required=True, metavar="INDEX", help="A new or empty folder, or an index to replace.")
@click.option("--level", type=click.Choice(LEVELS), help="[default: host]")
@click.option("--split-by", hidden=True)  # So that its refusal can say what to do.
@_shared_options
def index(sources: list[str], output: str, **options: Any) -> None:
    """Build only the index: CSR files and ranks.

    It takes the sources that `build` takes.

    Example: wholinks index links.tsv -o my-index
    """
    signal.signal(signal.SIGINT, stop_at_once)
    _load_the_builder()
    tell(str(wholinks_build.build_index(sources, output, **options)))


COMMANDS = (build, index)
