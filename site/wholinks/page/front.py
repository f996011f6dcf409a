"""The views of a whole graph: the front page, the best hosts, a search of names and a lookup of many."""

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.engine.inquiry import Graphs
from wholinks.engine.question import Question
from wholinks.fetch.query import Query
from wholinks.format.manifest import Manifest, Release
from wholinks.page import forms, lists
from wholinks.page.address import Address, href, question_of, words
from wholinks.page.tree import Child, Node, aside, card, chips, counted, el, figures, link, listed, paragraph
from wholinks.questions.facts import lookup

_BEST_ON_FRONT = 20
_RANKINGS = {
    "pagerank": "PageRank",
    "harmonic": "harmonic centrality",
    "indegree": "the number of linkers",
    "katz": "Katz centrality",
    "eigenvector": "eigenvector centrality",
    "authority": "HITS authority",
}
_LINK = "A link means that some page of one host refers to another host. It counts once, however many pages do."
_CRAWLED_LINK = (
    "Scripts, images, redirects and nofollow links all count, and there are no page addresses or anchor texts. "
    "Most hosts were seen but never crawled, so they seem to link nowhere."
)


def release_picker(manifest: Manifest, address: Address) -> Node | None:
    names = [release["name"] for release in manifest["releases"]]
    if len(names) == 1:
        return None
    current = address.get("release", names[0])
    links = [
        link(
            href(address, release="" if name == names[0] else name, since="", offset=""), name, current=name == current
        )
        for name in names
    ]
    return chips("Release", links)


def level_picker(graphs: Graphs, address: Address, level: str) -> Node | None:
    links = [
        link(href(address, level=other, offset=""), f"{other.title()}s", current=other == level) for other in graphs
    ]
    return chips("Count", links) if len(links) > 1 else None


def front_page(manifest: Manifest, graphs: Graphs, address: Address) -> Query[list[Child]]:
    best = yield from ask(graphs, Question("top", limit=_BEST_ON_FRONT))
    graph = graphs[best.level]
    names = [record[0] for record in best.records]
    counts = [(f"{level}s", f"{other.hosts:,}") for level, other in graphs.items()]
    part = graph.cut and aside(
        f"This site holds {graph.hosts:,} of the graph's {graph.cut['hosts']:,} {graph.level}s. "
        "Ranks and counts of links are those of the whole graph."
    )
    crawled = {"commoncrawl", "first_capture"} & graph.release["provenance"].keys()
    ranking = _RANKINGS.get(graph.entry["ranking"], graph.entry["ranking"])
    return [
        ("h1", {}, "Who links to this site?"),
        el("p", {"class": "lead"}, manifest["description"] or "Look up a site to see who links to it, best first."),
        chips("Try", [link(href(address, ("release",), host=name), lists.both_forms(name)) for name in names[:4]]),
        figures(*counts, (f"links between {graph.level}s", f"{graph.entry['links']:,}")),
        part,
        release_picker(manifest, address),
        el(
            "div",
            {"class": "cards"},
            card("This graph", paragraph(_origin(graph.release)), paragraph(f"Ranks are by {ranking}; 1 is the best.")),
            card("What a link means", paragraph(_LINK), paragraph(_CRAWLED_LINK) if crawled else None),
            card("More to ask", el("ul", {}, *[("li", {}, example) for example in _examples(graphs, address, best)])),
        ),
        ("h2", {}, f"The best-ranked {best.level}s"),
        lists.table(best, address),
        paragraph(link(href(address, ("release",), view="top"), "See the whole ranking")),
    ]


def _origin(release: Release) -> str:
    provenance = release["provenance"]
    if "commoncrawl" in provenance:
        origin = (
            f"Common Crawl's web graph, release {provenance['commoncrawl']}. The name gives the months of its crawls."
        )
    else:
        origin = f"Made from {listed([source['name'] for source in provenance['sources']]) or release['name']}."
    if "first_capture" in provenance:
        origin += f" Crawled from {provenance['first_capture']} to {provenance.get('last_capture')}."
    elif "commoncrawl" not in provenance:
        origin += " The source does not say when it was crawled."
    if skipped := provenance.get("skipped"):
        origin += f" {counted(len(skipped), 'damaged archive')} had to be left out."
    return origin


def _examples(graphs: Graphs, address: Address, best: Answer) -> list[Node]:
    def example(text: str, **parameters: str) -> Node:
        return link(href(address, ("release",), **parameters), text)

    first, last, level = best.records[0][0], best.records[-1][0], best.level
    return [
        example(f"Sites like {last}", host=last, view="similar", level=level),
        example(f"Who links to {first} but not to {last}", host=last, view="gap", level=level, **{"with": first}),
        example("Look up many sites at once", view="lookup"),
    ]


def ranking_page(manifest: Manifest, graphs: Graphs, address: Address) -> Query[list[Child]]:
    answer = yield from ask(graphs, question_of(address))
    return [
        ("h1", {}, f"The best-ranked {answer.level}s"),
        level_picker(graphs, address, answer.level),
        release_picker(manifest, address),
        forms.filters(address),
        *lists.notes(answer, address),
        *lists.rows(answer, address, "None passes these filters."),
    ]


def look_up(graphs: Graphs, address: Address) -> Query[Answer]:
    return lookup(graphs, words(address.get("hosts", "")), question_of(address).level)


def lookup_page(graphs: Graphs, address: Address) -> Query[list[Child]]:
    question = question_of(address)
    hosts = words(address.get("hosts", ""))
    if not hosts:
        return lookup_form(address)
    # Only this page's hosts are read. A download reads all of them.
    answer = yield from lookup(graphs, hosts[question.offset :][: question.limit], question.level)
    answer.total, answer.offset = len(hosts), question.offset
    answer.more = question.offset + len(answer) < len(hosts)
    return [
        *lookup_form(address),
        level_picker(graphs, address, answer.level),
        *lists.notes(answer, address),
        *lists.rows(answer, address, ""),
    ]


def lookup_form(address: Address) -> list[Child]:
    return [("h1", {}, "Look up many sites"), forms.many_hosts(address)]
