"""Rows of links that choose the release and the level."""

from wholinks.engine.options import LEVEL
from wholinks.graph.releases import OpenRelease
from wholinks.page.address import Address, href
from wholinks.page.tree import Node, chips, link


def release_picker(release: OpenRelease, address: Address) -> Node | None:
    names = release.site.names
    links = [
        link(
            href(address, release="" if name == names[0] else name, since="", offset=""),
            name,
            current=name == release.name,
        )
        for name in names
    ]
    return chips("Release", links) if len(links) > 1 else None


def older_picker(release: OpenRelease, address: Address, older: str) -> Node | None:
    links = [link(href(address, since=name, offset=""), name, current=name == older) for name in release.earlier()]
    return chips("Compared with", links) if len(links) > 1 else None


def level_picker(release: OpenRelease, address: Address, level: str) -> Node | None:
    links = [
        link(href(address, level=each, offset=""), LEVEL.choices[each], current=each == level)
        for each in release.graphs
    ]
    return chips(LEVEL.label, links) if len(links) > 1 else None
