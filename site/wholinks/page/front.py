"""The front page."""

from wholinks.engine.answer import Answer
from wholinks.engine.asking import ask
from wholinks.fetch.query import Query
from wholinks.format.manifest import Release
from wholinks.graph.releases import OpenRelease
from wholinks.page import results
from wholinks.page.address import Address, href
from wholinks.page.pickers import release_picker
from wholinks.page.tree import Child, Node, aside, card, chips, el, figures, link, paragraph
from wholinks.questions.backlinks import BACKLINKS
from wholinks.questions.similar import SIMILAR
from wholinks.questions.top import TOP
from wholinks.rankings import Ranking
from wholinks.wording import counted, listed

_BEST_ON_FRONT = 20
_LINK = "A link means that some page of one host refers to another host. It counts once, however many pages do."
_EVERY_KIND = "Scripts, images, redirects and nofollow links all count."
_NEVER_CRAWLED = "Most hosts were seen but never crawled, so they seem to link nowhere."


def front_page(release: OpenRelease, address: Address) -> Query[list[Child]]:
    best = yield from ask(release, TOP.ask([], limit=_BEST_ON_FRONT))
    graph, names, manifest = release.first, best.rows.hosts, release.site.manifest
    counts = [(f"{level}s", f"{other.hosts:,}") for level, other in release.graphs.items()]
    part = graph.cut and aside(
        f"This site holds {graph.hosts:,} of the graph's {graph.cut['hosts']:,} {graph.level}s. "
        "Ranks and counts of links are those of the whole graph."
    )
    ranking = Ranking.labelled(graph.entry["ranking"]).in_words
    return [
        ("h1", {}, "Who links to this site?"),
        el("p", {"class": "lead"}, manifest["description"] or "Look up a site to see who links to it, best first."),
        chips("Try", [link(href(address, ("release",), host=name), results.both_forms(name)) for name in names[:4]]),
        figures(*counts, (f"links between {graph.level}s", f"{graph.entry['links']:,}")),
        part,
        release_picker(release, address),
        el(
            "div",
            {"class": "cards"},
            card("This graph", paragraph(_origin(graph.release)), paragraph(f"Ranks are by {ranking}; 1 is the best.")),
            card("What a link means", paragraph(_LINK), _meaning(release)),
            card("More to ask", el("ul", {}, *[("li", {}, example) for example in _examples(release, address, best)])),
        ),
        ("h2", {}, f"The best-ranked {best.level}s"),
        results.table(best, address),
        paragraph(link(href(address, ("release",), view="top"), "See the whole ranking")),
    ]


def _meaning(release: OpenRelease) -> Node | None:
    provenance, sentences = release.entry["provenance"], []
    is_crawled = "commoncrawl" in provenance or "first_capture" in provenance
    if "kinds" in provenance:
        sentences.append(f"Only references of these kinds count: {listed(provenance['kinds'])}.")
    elif is_crawled:
        sentences.append(_EVERY_KIND)
    if BACKLINKS.can_answer(release, release.first.level, ""):
        sentences.append("A row's number of backlinks opens the pages that link, with their anchor texts and dates.")
    elif is_crawled:
        sentences.append("There are no page addresses or anchor texts.")
    if is_crawled:
        sentences.append(_NEVER_CRAWLED)
    return paragraph(" ".join(sentences)) if sentences else None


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
    elif "since" in provenance and "until" in provenance:
        origin += f" It has the links that were seen from {provenance['since']} to {provenance['until']}."
    elif "commoncrawl" not in provenance and "since" not in provenance and "until" not in provenance:
        origin += " The source does not say when it was crawled."
    if skipped := provenance.get("skipped"):
        origin += f" {counted(len(skipped), 'damaged archive')} had to be left out."
    return origin


def _examples(release: OpenRelease, address: Address, best: Answer) -> list[Node]:
    def example(text: str, **parameters: str) -> Node:
        return link(href(address, ("release",), **parameters), text)

    first, last, level = best.rows.hosts[0], best.rows.hosts[-1], best.level
    examples = []
    if SIMILAR.can_answer(release, level, last):
        examples.append(example(f"Sites like {last}", host=last, view="similar", level=level))
    if first != last and release.first.has_all_of(last):
        text = f"Who links to {first} but not to {last}"
        examples.append(example(text, host=last, view="gap", level=level, **{"with": first}))
    return [*examples, example("Look up many sites at once", view="lookup")]
