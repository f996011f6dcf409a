"""A map as SVG elements, for the page and for a file. Attributes give its whole look, which the page's styles adapt."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

from wholinks.maps.labels import FONT_SIZE, Label, labels
from wholinks.maps.model import Map, MapHost

# A tag, its attributes, then its children, each an element or a text.
Element = tuple[Any, ...]

INK, PAPER, _GREY = "#1b2026", "#ffffff", "#8b919a"
FONT = {"font-family": "Arial, 'Liberation Sans', Helvetica, sans-serif", "font-size": str(FONT_SIZE)}
# Each shows on white and on black.
_COLOURS = ("#2f86d6", "#e8792b", "#1fa37c", "#d6509b", "#8d6be0", "#c4a011", "#dc4c4c", "#22a9c2", "#7ca832")
# The corners of a square, a diamond, a triangle and one upside down, for a radius of 1. A circle has none.
_SHAPES = (
    (),
    ((-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)),
    ((0, -1.15), (1.15, 0), (0, 1.15), (-1.15, 0)),
    ((0, -1.15), (1.15, 0.9), (-1.15, 0.9)),
    ((0, 1.15), (1.15, -0.9), (-1.15, -0.9)),
)
_SMALLEST, _LARGEST, _RING = 4.5, 15, 5
_MARGIN_ACROSS, _MARGIN_DOWN = 80, 44
_LEAST_WIDTH, _LEAST_HEIGHT = 420, 260
_BEND, _ARROW = 0.14, 6
_BARBS = (0.45, -0.45)
# Past this many links, arrowheads would be a blur. A link that goes one way still bends clockwise.
_MOST_ARROWS = 1500


def colour_of(community: int | None) -> str:
    return _COLOURS[(community - 1) % len(_COLOURS)] if community else _GREY


def mark(community: int | None, x: float, y: float, radius: float) -> Element:
    """A community has a shape as well as a colour. A host in none is a hollow circle."""
    colour = colour_of(community)
    paint = {"fill": colour, "stroke": PAPER} if community else {"fill": PAPER, "stroke": colour, "class": "hollow"}
    if corners := _SHAPES[((community or 1) - 1) % len(_SHAPES)]:
        points = " ".join(f"{x + across * radius:.1f},{y + down * radius:.1f}" for across, down in corners)
        return ("polygon", {"points": points, **paint})
    return ("circle", {"cx": f"{x:g}", "cy": f"{y:g}", "r": f"{radius:g}", **paint})


def radii_of(drawn: Map) -> list[float]:
    """By each host's place in rank order among those on the map. A joined host has no rank, and comes first."""
    best_first = sorted(range(len(drawn.hosts)), key=lambda node: drawn.hosts[node].rank or 0)
    radii = [0.0] * len(best_first)
    for place, node in enumerate(best_first):
        radii[node] = round(_LARGEST - (_LARGEST - _SMALLEST) * sqrt(place / max(len(radii) - 1, 8)), 1)
    return radii


class Picture:
    def __init__(self, drawn: Map) -> None:
        self._map = drawn
        self._radii = radii_of(drawn)
        self.reaches = [self._radii[0] + _RING, *(1.15 * radius for radius in self._radii[1:])]
        """How far from its centre each mark ends."""
        self.left, self.width = _extent([host.x for host in drawn.hosts], _MARGIN_ACROSS, _LEAST_WIDTH)
        self.top, self.height = _extent([host.y for host in drawn.hosts], _MARGIN_DOWN, _LEAST_HEIGHT)

    def grounds(self) -> Element:
        """A tint under each community."""
        tints = [
            ("path", {"d": "".join(f"M{host.x} {host.y}h0" for host in members), "stroke": colour_of(community)})
            for community, members in self._map.communities().items()
            if community
        ]
        return ("g", {"class": "grounds", "stroke-width": "84", "stroke-linecap": "round", "opacity": "0.09"}, *tints)

    def links(self) -> Element:
        """The more there are, the fainter. Those of the middle, which every host has, are the faintest."""
        hosts, links = self._map.hosts, set(self._map.links)
        strokes: dict[tuple[int, bool, bool], list[str]] = {}
        for source, target in self._map.links:
            is_mutual = (target, source) in links
            if source < target or not is_mutual:
                is_inside = bool(source and target) and hosts[source].community == hosts[target].community
                line = self._line(source, target, is_mutual, len(links) <= _MOST_ARROWS)
                strokes.setdefault((source if target else 0, is_inside, is_mutual), []).append(line)
        strength = min(0.8, 11 / sqrt(len(links) + 1))
        of_the_middle = min(0.7, 2 / sqrt(len(hosts)), strength / 2 + 2 / len(hosts))
        paths = []
        for (source, is_inside, is_mutual), lines in sorted(strokes.items(), key=lambda entry: entry[0][1:]):
            opacity = (strength if is_inside else strength / 2.5) if source else of_the_middle
            look = {"stroke": colour_of(hosts[source].community), "stroke-opacity": f"{opacity:.3f}"}
            paths.append(("path", {"d": "".join(lines), **look, "stroke-width": "1.9" if is_mutual else "0.9"}))
        return ("g", {"class": "links", "fill": "none"}, *paths)

    def _line(self, source: int, target: int, is_mutual: bool, with_arrows: bool) -> str:
        start, end = self._map.hosts[source], self._map.hosts[target]
        if is_mutual:
            return f"M{start.x} {start.y}L{end.x} {end.y}"
        bend_x = round((start.x + end.x) / 2 + (end.y - start.y) * _BEND)
        bend_y = round((start.y + end.y) / 2 - (end.x - start.x) * _BEND)
        if not with_arrows:
            return f"M{start.x} {start.y}Q{bend_x} {bend_y} {end.x} {end.y}"
        length = sqrt((bend_x - end.x) ** 2 + (bend_y - end.y) ** 2) or 1
        across, down, gap = (bend_x - end.x) / length, (bend_y - end.y) / length, self.reaches[target] + 1
        tip = f"{end.x + across * gap:.1f} {end.y + down * gap:.1f}"
        barbs = (f"M{tip}l{(across + down * way) * _ARROW:.1f} {(down - across * way) * _ARROW:.1f}" for way in _BARBS)
        return f"M{start.x} {start.y}Q{bend_x} {bend_y} {tip}{''.join(barbs)}"

    def marks(self) -> Iterator[Element]:
        """One for each host."""
        ring = ("circle", {"r": f"{self.reaches[0] - 1:g}", "fill": PAPER, "stroke": INK, "stroke-width": "2"})
        yield ("g", {"class": "middle"}, ring, ("circle", {"r": f"{self._radii[0]:g}", "fill": INK}))
        for host, radius in zip(self._map.hosts[1:], self._radii[1:], strict=True):
            yield mark(host.community, host.x, host.y, radius)

    def names(self, largest_zoom: float | None = None) -> Element:
        """In a group for each zoom at which more of them fit."""
        frame = (self.left, self.top, self.left + self.width, self.top + self.height)
        by_zoom: dict[float, list[Element]] = {}
        for label in labels(self._map.hosts, self.reaches, frame):
            if largest_zoom is None or label.zoom <= largest_zoom:
                by_zoom.setdefault(label.zoom, []).append(_name(label))
        halo = {"stroke": PAPER, "stroke-width": "3", "stroke-linejoin": "round", "paint-order": "stroke"}
        groups = [("g", {"data-zoom": f"{zoom:g}"}, *names) for zoom, names in by_zoom.items()]
        return ("g", {"class": "names", "fill": INK, **FONT, **halo, "aria-hidden": "true"}, *groups)


def described(host: MapHost) -> str:
    rank = f"rank {host.rank:,}" if host.rank else "with its subdomains"
    return f"{rank}, community {host.community}" if host.community else rank


def _name(label: Label) -> Element:
    across, down = label.side
    place = {"x": f"{label.x:.1f}", "y": f"{label.y:.1f}", "dy": ("-0.27em", "0.33em", "0.92em")[down + 1]}
    look = {"text-anchor": ("end", "middle", "start")[across + 1], **({} if label.node else {"font-weight": "bold"})}
    return ("text", {**place, **look, "data-node": str(label.node)}, label.text)


def _extent(values: list[int], margin: int, least: int) -> tuple[int, int]:
    length = max(max(values) - min(values) + 2 * margin, least)
    return (min(values) + max(values) - length) // 2, length
