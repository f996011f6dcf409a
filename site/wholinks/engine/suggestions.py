"""The hosts that someone may have meant."""

from wholinks.engine.answer import HostFacts
from wholinks.errors import Offer, Setting
from wholinks.fetch.query import Query, both, ready
from wholinks.graph.graph import Graph
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.suffixes import domain_of, www_twin

_MOST_SUGGESTIONS = 8
_CLOSE_SPELLINGS = 3
_LEAST_LIKENESS = 0.85


def relatives(release: OpenRelease, host: str) -> Query[list[HostFacts]]:
    """Of the host, its `www` twin and its domain, those that are in the release."""
    graphs = release.graphs
    domain = domain_of(host, (yield from release.first.suffix_rules()))
    hosts = [name for name in dict.fromkeys([host, www_twin(host), None if "domain" in graphs else domain]) if name]
    as_hosts, as_domain = yield from both(
        graphs["host"].find(hosts) if "host" in graphs else ready([]),
        graphs["domain"].find([domain or host]) if "domain" in graphs else ready([]),
    )
    return [
        *(HostFacts.of(found, "host") for found in as_hosts if found),
        *(HostFacts.of(found, "domain") for found in as_domain if found),
    ]


def search(graph: Graph, word: str, limit: int) -> Query[list[str]]:
    """The best names that hold `word`: first those that start with it, apart from `www.`."""
    word, best = word.strip().lower(), (yield from graph.best_names())
    if word.isascii():
        found = {name: name for name in best if word in name}
    else:
        found = {name: shown for name in best if word in (shown := unicode_form(name))}
    return sorted(found, key=lambda name: not found[name].startswith((word, f"www.{word}")))[:limit]


def suggest(release: OpenRelease, graph: Graph, unknown: str) -> Query[list[Offer]]:
    from difflib import get_close_matches  # Slow to import, and only a miss needs it.

    joins_instead = "domain" not in release.graphs and "." in unknown
    (related, best), has_subdomains = yield from both(
        both(relatives(release, unknown), graph.best_names()),
        graph.holds_site(unknown) if joins_instead else ready(False),
    )
    offers = [Offer(unknown, Setting("subdomains"))] if has_subdomains else []
    for facts in related:
        offers.append(Offer(facts.host, None if facts.level == graph.level else Setting("level", facts.level)))
    if "." not in unknown:
        offers += map(Offer, (yield from search(graph, unknown, _MOST_SUGGESTIONS)))
    bare = unknown.removeprefix("www.")
    alike = {plain: name for name in reversed(best) if abs(len(plain := name.removeprefix("www.")) - len(bare)) <= 2}
    offers += [Offer(alike[plain]) for plain in get_close_matches(bare, alike, _CLOSE_SPELLINGS, _LEAST_LIKENESS)]
    return list(dict.fromkeys(offers))[:_MOST_SUGGESTIONS]
