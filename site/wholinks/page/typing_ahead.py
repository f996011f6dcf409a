"""What happens while someone types: names to offer, and the reads of the hosts that they may be about to ask for."""

from collections import Counter

from wholinks.engine.suggestions import relatives, search
from wholinks.fetch.query import Query, both
from wholinks.graph.graph import Graph
from wholinks.graph.releases import OpenRelease
from wholinks.names import unicode_form
from wholinks.page.results import both_forms
from wholinks.page.views import meant_by
from wholinks.typed import typed_host

_OPTIONS = 7
_ENDINGS = 3
_known_endings: dict[str, list[str]] = {}


def _option(host: str) -> dict[str, str]:
    return {"host": host, "label": both_forms(host)}


def suggest(release: OpenRelease, text: str) -> Query[dict[str, object]]:
    """Options from the best names, which are at hand, and guesses at the whole name, to be read ahead."""
    host = typed_host(text)
    if host is None:
        return {"options": [], "guesses": []}
    graph = release.first
    shown = unicode_form(host)
    typed = f"{shown}." if text.endswith(f"{shown[-1]}.") else shown
    names = yield from search(graph, typed, _OPTIONS)
    guesses = [host] if "." in host and typed == shown else []
    # Names are stored last label first, so nothing can be read until that label is known. Most are easy to guess.
    stem, _, begun = typed.rpartition(".")
    if stem not in ("", "www") and text.lower().endswith(typed):
        endings = yield from _endings(graph)
        guesses += [f"{typed_host(stem)}.{ending}" for ending in endings if ending.startswith(begun)][:_ENDINGS]
    if len(typed) > 3:
        guesses += names[:1]
    return {"options": [_option(name) for name in names], "guesses": list(dict.fromkeys(guesses))}


def _endings(graph: Graph) -> Query[list[str]]:
    """The last labels of the best names, the most common first."""
    if (endings := _known_endings.get(build := graph.entry["data"]["id"])) is None:
        counts = Counter([name.rpartition(".")[2] for name in (yield from graph.best_names())])
        endings = _known_endings[build] = [ending for ending, _ in counts.most_common()]
    return endings


def find(release: OpenRelease, host: str) -> Query[dict[str, str] | None]:
    """The host's option, if it exists. It is read in the ranges of a search, so that a search can share them."""
    as_domain = "level" in (yield from meant_by(release, host))
    graph = release.graphs["domain"] if as_domain else release.first
    name = host.removeprefix("www.") if as_domain else host
    (found,), _ = yield from both(graph.find([name], ["in"]), relatives(release, host))
    return _option(host) if found else None
