"""The commands that take a graph away: as an offline snapshot, or as a link list."""

import sys
from pathlib import Path

import click

from wholinks.commands.terminal import tell
from wholinks.info import size_text
from wholinks.provenance import LEVELS, Level
from wholinks_build.cli.options import no_filters, release_option, site_argument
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
    help="A file, gzipped if it ends in .gz.  [default: standard output]",
)
@click.option("--level", type=click.Choice(LEVELS), help="The graph to write.  [default: host, if the site has it]")
@release_option
@no_filters
def export(site: str, output: Path | None, level: Level | None, release: str | None) -> None:
    """Write the whole graph as lines of source, tab, target.

    Example: wholinks export my-site -o links.tsv.gz
    """
    target = sys.stdout.buffer if output in (None, Path("-")) else output
    assert target is not None
    exported = snapshot.export(site, target, level=level, release=release)
    tell(f"Wrote {exported.links:,} links ({exported.level} level).", *exported.notes)


COMMANDS = (pack, export)
