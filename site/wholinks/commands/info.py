"""The `info` command."""

import json
from typing import Any

import click

from wholinks.client import Client
from wholinks.engine.options import RELEASE
from wholinks.info import graph_text, size_text
from wholinks.wording import printable

_SOURCES_SHOWN = 5


@click.command()
@click.argument("site")
@click.option("--release", metavar=RELEASE.metavar, help=RELEASE.help)
@click.option("--format", "style", type=click.Choice(["table", "json"]), default="table", help="[default: table]")
def info(site: str, release: str | None, style: str) -> None:
    """Provenance, counts and sizes.

    Example: wholinks info my-site --format json
    """
    facts = Client.open(site, release).info()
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
    if "kinds" in facts:
        rows.append(("kinds", ", ".join(facts["kinds"])))
    if facts.get("withholds"):
        rows.append(("withholds", "some hosts, which are not recorded"))
    rows += [("other release", name) for name in facts["releases"] if name != facts["release"]]
    rows += [(f"{graph['level']} level", _with_size(graph)) for graph in facts["graphs"]]
    rows += [
        ("source", f"{source['name']}, {size_text(source['bytes'])}, SHA-256 {source['sha256']}")
        for source in facts["sources"][:_SOURCES_SHOWN]
    ]
    if (more := len(facts["sources"]) - _SOURCES_SHOWN) > 0:
        rows.append(("source", f"and {more:,} more, which --format json lists"))
    rows += [("skipped", f"{name} (damaged)") for name in facts.get("skipped", ())]
    click.echo(printable("\n".join(f"{key:<14} {value}" for key, value in rows)))


def _with_size(graph: dict[str, Any]) -> str:
    bits = f", {graph['bits_per_link']:,.1f} bits a link for both directions and all names" if graph["links"] else ""
    return f"{graph_text(graph)}; {size_text(graph['bytes'])}{bits}"
