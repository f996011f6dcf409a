"""Rows of links that choose the release, the level, and what a name stands for."""

from wholinks.engine.answer import Answer, HostFacts
from wholinks.engine.options import LEVEL
from wholinks.engine.suggestions import relatives
from wholinks.fetch.query import Query
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.page.address import Address, changed, href, view_named
from wholinks.page.nearest import comparable, nearest
from wholinks.page.tree import Node, chips, link

_MOST_UNFOLDED = 4


def release_picker(release: OpenRelease, address: Address, domain: str = "") -> Node | None:
    site = release.site
    if len(site.names) == 1:
        return None
    return _picker("Release", release.name, {name: nearest(site.open(name), address, domain) for name in site.names})


def older_picker(release: OpenRelease, address: Address, older: str) -> Node | None:
    choices = {name: changed(address, since=name, offset="") for name in comparable(release, address)}
    return _picker("Compared with", older, choices)


def level_picker(release: OpenRelease, address: Address, level: str) -> Node | None:
    choices = {LEVEL.choices[each]: changed(address, level=each, offset="") for each in release.graphs}
    return _picker(LEVEL.label, LEVEL.choices.get(level, ""), choices)


def _picker(label: str, chosen: str, choices: dict[str, Address]) -> Node | None:
    links = [link(href(address), name, current=name == chosen) for name, address in choices.items()]
    if len(links) <= _MOST_UNFOLDED:
        return chips(label, links) if len(links) > 1 else None
    return ("details", {"class": "choices"}, ("summary", {}, f"{label}: {chosen}"), chips("", links))


def link_in(count: int, level: str) -> str:
    """What follows a count of linkers."""
    return f"{level} links in" if count == 1 else f"{level}s link in"


def scope_picker(release: OpenRelease, address: Address, answer: Answer) -> Query[Node | None]:
    """The same question of the host alone, its `www` twin, its domain, or all under it, where those exist."""
    kind, _ = view_named(address)
    is_wider = answer.level == "domain" or answer.joined is not None
    related = answer.related
    if kind.compares_releases or kind.spans_releases or len(answer.hosts) > 1:
        found = yield from relatives(release, address["host"])
        related = [facts for facts in found if (facts.host, facts.level) != (answer.host, answer.level)]
    offers = [
        _scope(address, answer, facts, is_wider)
        for facts in ([answer.facts] if answer.joined and answer.facts else []) + related
    ]
    if answer.facts and not is_wider:
        offers.append(("With subdomains", {"host": answer.hosts[0], "subdomains": "1"}))
    unscoped = changed(address, level="", subdomains="")
    targets = [(text, nearest(release, changed(unscoped, **scope))) for text, scope in offers]
    links = [link(href(target), text) for text, target in targets if target["view"] == address["view"]]
    return chips("", links, "chips scopes")


def _scope(address: Address, answer: Answer, facts: HostFacts, is_wider: bool) -> tuple[str, dict[str, str]]:
    name, is_same_name = unicode_form(facts.host), facts.host == answer.host
    count = f"{facts.in_degree:,} {link_in(facts.in_degree, facts.level)}"
    if facts.level == "domain":
        # The address keeps its host, which is the way back.
        return f"Whole domain{'' if is_same_name else f' {name}'} · {count}", {"level": "domain"}
    if is_wider and facts.host == address["host"]:
        name = "Only this host" if is_same_name else f"Only this host: {name}"
    # Views that compare default to domains, so a link to a host must say so.
    return f"{name} · {count}", {"host": facts.host, "level": "host" if answer.question.kind.compares_sites else ""}
