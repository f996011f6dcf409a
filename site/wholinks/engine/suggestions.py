"""The hosts that someone may have meant."""

from wholinks.engine.answer import HostFacts
from wholinks.engine.inquiry import Graphs
from wholinks.fetch.query import Query, both, ready
from wholinks.graph.graph import Graph
from wholinks.suffixes import domain_of, www_twin

_MOST_SUGGESTIONS = 8


def relatives(graphs: Graphs, host: str) -> Query[list[HostFacts]]:
    """Of the host, its `www` twin and its domain, those that are in the graphs."""
    domain = domain_of(host, (yield from next(iter(graphs.values())).suffix_rules()))
    hosts = [name for name in dict.fromkeys([host, www_twin(host), None if "domain" in graphs else domain]) if name]
    as_hosts, as_domain = yield from both(
        graphs["host"].find(hosts) if "host" in graphs else ready([]),
        graphs["domain"].find([domain]) if domain and "domain" in graphs else ready([]),
    )
    return [HostFacts.of(found, "host") for found in as_hosts if found] + [
        HostFacts.of(found, "domain") for found in as_domain if found
    ]


def search(graph: Graph, word: str, limit: int) -> Query[list[str]]:
    """The best names that hold `word`: first those that start with it, apart from `www.`."""
    word = word.strip().lower()
    found = [name for name in (yield from graph.best_names()) if word in name]
    return sorted(found, key=lambda name: not name.startswith((word, f"www.{word}")))[:limit]


def suggest(graphs: Graphs, graph: Graph, unknown: str) -> Query[tuple[list[str], str | None]]:
    """Names to offer, and the one among them that is to be asked for as a domain."""
    from difflib import get_close_matches  # Slow to import, and only a miss needs it.

    related, best = yield from both(relatives(graphs, unknown), graph.best_names())
    names = [facts.host for facts in related]
    if "." not in unknown:
        names += yield from search(graph, unknown, _MOST_SUGGESTIONS)
    bare = unknown.removeprefix("www.")
    alike = {plain: name for name in reversed(best) if abs(len(plain := name.removeprefix("www.")) - len(bare)) <= 2}
    names += [alike[plain] for plain in get_close_matches(bare, alike, 3, 0.85)]
    domain = next((facts.host for facts in related if facts.level == "domain" != graph.level), None)
    return list(dict.fromkeys(names))[:_MOST_SUGGESTIONS], domain
