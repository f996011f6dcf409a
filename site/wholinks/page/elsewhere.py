"""For a host that one release lacks: the releases that have it, and the way to the linkers that it lost."""

from wholinks.fetch.query import Query, together
from wholinks.graph.releases import OpenRelease
from wholinks.page.address import Address, changed, href, in_view
from wholinks.page.nearest import comparable, nearest
from wholinks.page.tree import Child, aside, chips, link

_MOST_SEARCHED = 36


def other_releases(release: OpenRelease, address: Address, name: str) -> Query[list[Child]]:
    """`name` is the host of the address as its graph would name it."""
    site, place = release.site, release.site.names.index(release.name)
    by_distance = sorted(range(len(site.names)), key=lambda other: abs(other - place))[1:]
    others = [site.open(site.names[other]) for other in sorted(by_distance[:_MOST_SEARCHED])]
    targets = [nearest(other, address, name) for other in others]
    found = yield from together(_holds(other, target, name) for other, target in zip(others, targets, strict=True))
    having = {other.name: target for other, target, holds in zip(others, targets, found, strict=True) if holds}
    last = next((older for older in comparable(release, address) if older in having), None)
    lost = last and link(href(changed(in_view(address, "lost"), since=last)), f"See the linkers lost since {last}")
    history = link(href(in_view(address, "history")), "See its history") if having else None
    return [
        chips("Releases that have it", [link(href(target), other) for other, target in having.items()]),
        chips("", [each for each in (history, lost) if each]),
        aside(f"Only the {_MOST_SEARCHED} nearest releases were searched.") if by_distance[_MOST_SEARCHED:] else None,
    ]


def _holds(release: OpenRelease, address: Address, name: str) -> Query[bool]:
    graph = release.graphs["domain"] if address.get("level") == "domain" else release.first
    if "subdomains" in address:
        return (yield from graph.holds_site(name))
    return (yield from graph.find([name])) != [None]
