"""Where a link leads when it changes the release or the scope: to the nearest view that exists there."""

from wholinks.engine.options import LEVEL
from wholinks.engine.question import Kind
from wholinks.format.manifest import has_evidence
from wholinks.graph.releases import OpenRelease, withhold_alike
from wholinks.page.address import Address, changed, in_view, view_named, without_evidence
from wholinks.provenance import Level


def nearest(release: OpenRelease, address: Address, domain: str = "") -> Address:
    """The first page of `address`, with as few changes as `release` needs. `domain` is that of its host."""
    newest = release.site.names[0]
    address = changed(address, release="" if release.name == newest else release.name, offset="")
    address = at_held_level(release, address, domain)
    if not has_evidence(release.entry):
        address = without_evidence(address)
    kind, _ = view_named(address)
    if "host" not in address or not kind.has_subject:
        return address
    if not kind.compares_releases:
        can_answer = kind.can_answer(release, level_asked(release, address, kind), address["host"])
        return address if can_answer else in_view(address, "in")
    if not (older := comparable(release, address)):
        return in_view(address, "in")
    if address.get("since") in older:
        return address
    return changed(address, since="" if older[0] == release.earlier()[0] else older[0])


def at_held_level(release: OpenRelease, address: Address, domain: str = "") -> Address:
    """A level that the release lacks gives way: a domain to its host with subdomains, a host to its domain."""
    level = address.get("level")
    if level not in LEVEL.choices or level in release.graphs:
        return address
    if "host" in address and level == "domain":
        return changed(address, level="", host=domain or address["host"], subdomains="1")
    return changed(address, level="")


def comparable(release: OpenRelease, address: Address) -> list[str]:
    """The earlier releases that have the level in question, and withhold as this one does. The newest comes first."""
    levels = [level for level in release.graphs if address.get("level", level) == level]
    earlier = map(release.site.open, release.earlier())
    return [older.name for older in earlier if older.graphs.keys() & levels and withhold_alike(older, release)]


def level_asked(release: OpenRelease, address: Address, kind: Kind) -> Level:
    compares_domains = kind.compares_sites and not {"level", "subdomains"} & address.keys()
    is_domain = compares_domains or address.get("level") == "domain"
    return "domain" if is_domain and "domain" in release.graphs else release.first.level
