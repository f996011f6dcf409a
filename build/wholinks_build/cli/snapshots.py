"""The commands that take a graph away: as an offline snapshot, or as a file for other programs."""

import sys
from pathlib import Path
from typing import Any

import click

from wholinks.commands.terminal import tell
from wholinks.drivers.driver import collector_paused
from wholinks.info import size_text
from wholinks.provenance import LEVELS
from wholinks.wording import counted
from wholinks_build.cli.options import no_filters, release_option, site_argument
from wholinks_build.snapshot.exporting.formats import FORMATS
lazy from wholinks_build import snapshot


@click.command()
@site_argument
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="FILE.html or FILE.zip.")
@click.option(
    "--links/--no-links",
    default=None,
    help="Whether a ZIP also holds the graph as links.tsv.gz.  [default: up to 50 million links]",
)
@no_filters
def pack(site: str, output: Path, links: bool | None) -> None:
    """Make an offline snapshot: one HTML file, or a ZIP of any size.

    Example: wholinks pack my-site -o graph.html
    """
    packed = snapshot.pack(site, output, links=links)
    tell(f"Packed {output}, {size_text(packed.size)}.", *packed.notes)


@click.command()
@site_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .tsv, .csv, .parquet, .gexf or .graphml file, gzipped if .gz follows.  [default: standard output]",
)
@click.option("--hosts", is_flag=True, help="Write the hosts with their ranks and degrees, and no links.")
@click.option("--format", type=click.Choice(FORMATS), help="Where no file's name gives it.  [default: tsv]")
@click.option("--level", type=click.Choice(LEVELS), help="The graph to write.  [default: host, if the site has it]")
@release_option
@no_filters
def export(site: str, output: Path | None, **options: Any) -> None:
    """Write all the links, or all the hosts, to a file for other programs.

    Example: wholinks export my-site -o links.parquet
    """
    # Under PYTHONUNBUFFERED, sys.stdout.buffer may take only a part of a large write.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout, collector_paused():
        exported = snapshot.export(site, stdout if output is None or output == Path("-") else output, **options)
    written = [counted(exported.hosts, exported.level)] if exported.hosts else []
    written += [] if options["hosts"] else [counted(exported.links, "link")]
    tell(f"Wrote {' and '.join(written)} ({exported.level} level).", *exported.notes)


COMMANDS = (pack, export)
