"""The Map tab: the picture, its key, its downloads, and its communities as text."""

from wholinks.engine.answer import Answer
from wholinks.maps.files import FILES
from wholinks.maps.model import Map, MapHost
from wholinks.maps.picture import Picture, described, mark
from wholinks.names import unicode_form
from wholinks.page import paging, results
from wholinks.page.address import SUBJECT, Address, href
from wholinks.page.tree import Child, Node, aside, each, el, link
from wholinks.wording import counted

_ZOOM_BUTTONS = (("+", "+", "Zoom in"), ("-", "\N{MINUS SIGN}", "Zoom out"), ("0", "Fit", "Fit the whole map"))
_KEY = (
    "Size shows rank. Colour and shape show community. "
    "One-way links bend clockwise, and mutual links are straight and thick."
)
_USE = (
    "Point at a site, or tap it, to light its links. A click, or a second tap, opens its map. Drag to move, and pinch "
    "or use Ctrl and the wheel to zoom. The keys are the arrows, Enter, +, \N{MINUS SIGN} and 0."
)


def map_view(answer: Answer, address: Address, drawn: Map) -> list[Child]:
    row = results.after_the_host(address, answer.level)
    buttons = [
        ("button", {"class": "plain", "data-key": key, "aria-label": label}, text) for key, text, label in _ZOOM_BUTTONS
    ]
    figure = el(
        "div",
        {"class": "map"},
        _picture(answer, address, drawn),
        el("div", {"class": "map-bar"}, ("p", {"class": "pointed quiet"}), *buttons),
    )
    downloads = paging.downloads("Download" if answer.exact else "Download this partial map", (*FILES, "csv", "json"))
    cards = [_community(drawn, members, answer.level, row) for members in drawn.communities().values()]
    return [
        figure,
        aside(_KEY),
        ("details", {}, ("summary", {}, "How to explore it"), aside(_USE)),
        ("div", {"class": "controls", "id": "list", "tabindex": "-1"}, downloads),
        ("div", {"class": "cards communities"}, *cards),
    ]


def still_map(answer: Answer, drawn: Map) -> list[Child]:
    """For paper, and for a page without scripts."""
    picture = Picture(drawn)
    marks = ("g", {"class": "marks"}, *picture.marks())
    layers = picture.grounds(), picture.links(), marks, picture.names(largest_zoom=1)
    key = [
        el("span", {}, _swatch(number), f"{drawn.name_of(members)} ({len(members)})")
        for number, members in drawn.communities().items()
        if number
    ]
    svg = ("svg", {**_frame(picture), "role": "img", "aria-label": answer.headline}, *layers)
    return [el("div", {"class": "map"}, svg), el("p", {"class": "map-key"}, *key) if key else None, aside(_KEY)]


def _frame(picture: Picture) -> dict[str, str]:
    return {"viewBox": f"{picture.left} {picture.top} {picture.width} {picture.height}", "height": str(picture.height)}


def _swatch(community: int | None) -> Node:
    return ("svg", {"viewBox": "-10 -10 20 20", "aria-hidden": "true"}, mark(community, 0, 0, 8))


def _picture(answer: Answer, address: Address, drawn: Map) -> Node:
    picture = Picture(drawn)
    targets: list[list[str]] = [[] for _ in drawn.hosts]
    for source, target in drawn.links:
        targets[source].append(str(target))
    sites: list[Node] = []
    for node, (host, shape) in enumerate(zip(drawn.hosts, picture.marks(), strict=True)):
        attributes = {
            "href": href(address, host=host.host, subdomains="") if node else href(address, SUBJECT),
            "aria-label": f"{unicode_form(host.host)}: {described(host)}",
            # The map is one stop of the Tab key, and the arrows go on from there.
            "tabindex": "-1" if node else "0",
            "data-place": f"{host.x} {host.y} {picture.reaches[node]:.1f}",
            "data-targets": " ".join(targets[node]),
        }
        reach = ("circle", {"class": "target", "cx": str(host.x), "cy": str(host.y), "r": "24"})
        sites.append(("a", attributes, reach, shape))
    return (
        "svg",
        {**_frame(picture), "role": "group", "aria-label": answer.headline},
        picture.grounds(),
        picture.links(),
        ("g", {"class": "lit-links"}),
        ("g", {"class": "sites"}, *sites),
        picture.names(),
    )


def _community(drawn: Map, members: list[MapHost], level: str, parameters: str) -> Node:
    """`parameters` follow a host in the link that opens it."""
    number = members[0].community
    size = counted(len(members), level)
    names = [(member.host, unicode_form(member.host), parameters) for member in members]
    return el(
        "section",
        {"class": "card"},
        ("h3", {}, _swatch(number), ("span", {}, drawn.name_of(members))),
        aside(f"Community {number} · {size}" if number else size),
        ("ul", {}, each(("li", {"data-host": "{0}"}, link("?host={0}{2}", "{1}")), names)),
    )
