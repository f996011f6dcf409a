"""A map as a file: a picture in SVG, or a graph in GEXF or GraphML."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wholinks.maps.model import Map
from wholinks.maps.picture import FONT, INK, PAPER, Element, Picture, colour_of, described, mark, radii_of
from wholinks.names import unicode_form
from wholinks.wording import counted, printable

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
_OF_A_HOST = ("rank", "in_degree", "out_degree", "community")
_LINE, _INDENT, _LETTER = 20, 20, 6.6


class Caption(NamedTuple):
    title: str
    notes: Sequence[str]
    exact: bool

    def __str__(self) -> str:
        return " ".join([f"{self.title}.", *self.notes])


def _svg(drawn: Map, caption: Caption) -> Element:
    picture = Picture(drawn)
    lines: list[tuple[str, int | None, bool]] = [(text, None, False) for text in (caption.title, *caption.notes)]
    for community, members in drawn.communities().items():
        lines.append((f"{drawn.name_of(members)} ({counted(len(members), 'site')})", community, True))
    width = max(picture.width, *(round(len(text) * _LETTER) + 3 * _INDENT for text, _, _ in lines))
    height, left = picture.height + (len(lines) + 1) * _LINE, picture.left - (width - picture.width) // 2
    legend: list[Element] = []
    for number, (text, community, has_mark) in enumerate(lines):
        x, y = left + _INDENT, picture.top + picture.height + number * _LINE + _LINE // 2
        legend += [mark(community, x + 6, y - 4, 6)] if has_mark else []
        legend.append(("text", {"x": str(x + _INDENT if has_mark else x), "y": str(y)}, text))
    marks: list[Element] = [
        ("g", {}, ("title", {}, f"{unicode_form(host.host)}: {described(host)}"), shape)
        for host, shape in zip(drawn.hosts, picture.marks(), strict=True)
    ]
    size = {"width": str(width), "height": str(height)}
    return (
        "svg",
        {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"{left} {picture.top} {width} {height}", **size},
        ("title", {}, caption.title),
        ("rect", {"x": str(left), "y": str(picture.top), **size, "fill": PAPER}),
        picture.grounds(),
        picture.links(),
        *marks,
        picture.names(largest_zoom=1),
        ("g", {"fill": INK, **FONT}, *legend),
    )


def _links(drawn: Map) -> Iterator[tuple[dict[str, str], int | None]]:
    counts = drawn.counts or [None] * len(drawn.links)
    for number, ((source, target), count) in enumerate(zip(drawn.named_links(), counts, strict=True)):
        yield {"id": str(number), "source": source, "target": target}, count


def _gexf(drawn: Map, caption: Caption) -> Element:
    def declared(owner: str, *names: str) -> Element:
        attributes = [("attribute", {"id": name, "title": name, "type": "long"}) for name in names]
        return ("attributes", {"class": owner}, *attributes)

    def values(**given: int | None) -> list[Element]:
        known = [("attvalue", {"for": name, "value": str(value)}) for name, value in given.items() if value is not None]
        return [("attvalues", {}, *known)] if known else []

    nodes = [
        (
            "node",
            {"id": host.host, "label": unicode_form(host.host)},
            *values(**{name: getattr(host, name) for name in _OF_A_HOST}),
            ("viz:color", dict(zip("rgb", map(str, bytes.fromhex(colour_of(host.community)[1:])), strict=True))),
            ("viz:position", {"x": str(host.x), "y": str(-host.y), "z": "0"}),
            ("viz:size", {"value": str(radius)}),
        )
        for host, radius in zip(drawn.hosts, radii_of(drawn), strict=True)
    ]
    edges = [("edge", ends, *values(count=count)) for ends, count in _links(drawn)]
    attributes = [declared("node", *_OF_A_HOST), *([declared("edge", "count")] if drawn.counts else [])]
    return (
        "gexf",
        {"xmlns": "http://www.gexf.net/1.2draft", "xmlns:viz": "http://www.gexf.net/1.2draft/viz", "version": "1.2"},
        ("meta", {}, ("creator", {}, "wholinks"), ("description", {}, str(caption))),
        ("graph", {"defaultedgetype": "directed"}, *attributes, ("nodes", {}, *nodes), ("edges", {}, *edges)),
    )


def _graphml(drawn: Map, caption: Caption) -> Element:
    def values(**given: object) -> list[Element]:
        return [("data", {"key": name}, str(value)) for name, value in given.items() if value is not None]

    keys = [("graph", "description", "string"), ("graph", "exact", "boolean"), ("node", "label", "string")]
    keys += [*(("node", name, "long") for name in _OF_A_HOST), ("node", "x", "double"), ("node", "y", "double")]
    keys += [("edge", "count", "long")] if drawn.counts else []
    nodes = [
        (
            "node",
            {"id": host.host},
            *values(label=unicode_form(host.host), **{name: getattr(host, name) for name in _OF_A_HOST}),
            *values(x=host.x, y=-host.y),
        )
        for host in drawn.hosts
    ]
    edges = [("edge", ends, *values(count=count)) for ends, count in _links(drawn)]
    about = values(description=caption, exact=str(caption.exact).lower())
    return (
        "graphml",
        {"xmlns": "http://graphml.graphdrawing.org/xmlns"},
        *(("key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind}) for owner, name, kind in keys),
        ("graph", {"edgedefault": "directed"}, *about, *nodes, *edges),
    )


FILES: dict[str, Callable[[Map, Caption], Element]] = {"svg": _svg, "gexf": _gexf, "graphml": _graphml}


def map_file(drawn: Map, caption: Caption, style: str) -> str:
    """In ASCII, so that no terminal's encoding can spoil it."""
    text = '<?xml version="1.0" encoding="UTF-8"?>\n' + _xml(FILES[style](drawn, caption))
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _xml(element: Element | str) -> str:
    if isinstance(element, str):
        return printable(element).translate(_ESCAPES)  # XML has no way to hold most control characters.
    tag, attributes, *children = element
    opening = "".join([tag, *(f' {name}="{_xml(value)}"' for name, value in attributes.items())])
    return f"<{opening}>{''.join(map(_xml, children))}</{tag}>\n" if children else f"<{opening}/>\n"
