"""The commands that deal with a site as a whole."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from wholinks.client import Client
from wholinks.commands.terminal import printable, tell
from wholinks.info import size_text
from wholinks_build.cli.options import release_option, site_argument

_SOURCES_SHOWN = 5


@click.command()
@site_argument
@release_option
@click.option("--format", "style", type=click.Choice(["table", "json"]), default="table", help="[default: table]")
def info(site: str, release: str | None, style: str) -> None:
    """Provenance, counts and sizes.

    Example: wholinks info my-site --format json
    """
    facts = Client(site, release).info()
    if style == "json":
        click.echo(json.dumps(facts, indent=2))
        return
    plain = (
        "title",
        "description",
        "creator",
        "license",
        "format",
        "release",
        "date",
        "commoncrawl",
        "terms",
        "first_capture",
        "last_capture",
    )
    rows = [(key.replace("_", " "), str(facts[key])) for key in plain if facts.get(key)]
    if facts.get("withholds"):
        rows.append(("withholds", "some hosts, which are not recorded"))
    rows += [("other release", name) for name in facts["releases"] if name != facts["release"]]
    rows += [(f"{graph['level']} level", _graph_text(graph)) for graph in facts["graphs"]]
    rows += [
        ("source", f"{source['name']}, {size_text(source['bytes'])}, SHA-256 {source['sha256']}")
        for source in facts["sources"][:_SOURCES_SHOWN]
    ]
    if (more := len(facts["sources"]) - _SOURCES_SHOWN) > 0:
        rows.append(("source", f"and {more:,} more, which --format json lists"))
    rows += [("skipped", f"{name} (damaged)") for name in facts.get("skipped", ())]
    click.echo(printable("\n".join(f"{key:<14} {value}" for key, value in rows)))


def _graph_text(graph: dict[str, Any]) -> str:
    cut = f" (cut from {graph['cut']['hosts']:,} and {graph['cut']['links']:,})" if "cut" in graph else ""
    bits = f", {graph['bits_per_link']:,.1f} bits a link for both directions and all names" if graph["links"] else ""
    counts = f"{graph['hosts']:,} {graph['level']}s, {graph['links']:,} links{cut}"
    return f"{counts}, ranked by {graph['ranking']}; {size_text(graph['bytes'])}{bits}"


@click.command()
@click.argument("site", type=click.Path(path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="0 takes any.  [default: 8000, or any if that is taken]"
)
def serve(site: Path, port: int | None) -> None:
    """Preview a site on 127.0.0.1. Prints its URL.

    Example: wholinks serve my-site
    """
    from wholinks_build.hosting.serve import serve

    def announce(url: str) -> None:
        click.echo(url)
        tell("Serving. Ctrl-C stops.")

    with suppress(KeyboardInterrupt):
        serve(site, port, announce)


COMMANDS = (info, serve)
