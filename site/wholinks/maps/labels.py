"""Which names fit on a map at each zoom, the best hosts first, and on which side of their dots.

A name keeps its size on the screen. So on the map it shrinks towards its anchor as the zoom grows, and two names
that are apart at one zoom are apart at every larger one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wholinks.maps.model import MapHost
from wholinks.names import unicode_form

FONT_SIZE = 12
# Pixels for one unit of the map.
_ZOOMS = (0.12, 0.2, 0.27, 0.34, 0.45, 0.6, 0.75, 0.9, 1.0, 1.4, 2.0, 3.0, 4.5)
_LONGEST = 28
_LEADING = 16
_HEIGHT, _MARGIN = 14, 5
_BOLD = 1.12
# In ems, rounded up from those of Arial. Other ASCII is at most 0.57 wide, and the rest may be 1.1.
_WIDTHS = {**dict.fromkeys("ijlft.:[]", 0.29), **dict.fromkeys("r-", 0.35), "m": 0.88, "w": 0.76}
# Below, above, to the right and to the left.
_SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0))
# A name reaches no dot that is further away than this.
_REACH_ACROSS, _REACH_DOWN = 450, 60

# Left, top, right and bottom.
Box = tuple[float, float, float, float]


class Label(NamedTuple):
    node: int
    text: str
    width: float
    x: float
    y: float
    """Its anchor, at the edge of the dot."""
    side: tuple[int, int]
    zoom: float = 0
    """The least at which it is shown."""

    def box(self, zoom: float) -> Box:
        width, height = self.width / zoom, _HEIGHT / zoom
        left, top = self.x + (self.side[0] - 1) * width / 2, self.y + (self.side[1] - 1) * height / 2
        return left, top, left + width, top + height


def labels(hosts: Sequence[MapHost], radii: Sequence[float], frame: Box) -> list[Label]:
    dots = [(h.x - radius, h.y - radius, h.x + radius, h.y + radius) for h, radius in zip(hosts, radii, strict=True)]
    # The best hosts, and the best of each community, are named even where that covers a lesser host's dot.
    heads = {host.community: node for node, host in reversed(list(enumerate(hosts)))}
    leading = {*range(min(_LEADING, len(hosts))), *heads.values()}
    leading_dots = [dots[node] for node in leading]
    waiting = [
        _choices(node, hosts[node], radii[node], dots)
        + (_choices(node, hosts[node], radii[node], leading_dots) if node in leading else [])
        for node in sorted(range(len(hosts)), key=lambda node: node not in leading)
    ]
    placed = [waiting.pop(0)[0][0]]
    for zoom in _ZOOMS:
        taken = [dots[0], *(label.box(zoom) for label in placed)]
        unplaced = []
        for choices in waiting:
            for label, clear_from in choices:
                # From afar the dots are specks, which a name may cover.
                if clear_from <= max(zoom, 1) and _inside(box := label.box(zoom), frame) and _is_clear(box, taken):
                    placed.append(label._replace(zoom=zoom))
                    taken.append(box)
                    break
            else:
                unplaced.append(choices)
        waiting = unplaced
    return placed


def _choices(node: int, host: MapHost, radius: float, dots: list[Box]) -> list[tuple[Label, float]]:
    """The name on each side, with the zoom from which it covers no dot there."""
    text = unicode_form(host.host)
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}…{text[1 - _LONGEST // 2 :]}"
    hundredths = sum(round(100 * _WIDTHS.get(char, 0.57 if char.isascii() else 1.1)) for char in text)
    width = hundredths / 100 * FONT_SIZE * (1 if node else _BOLD) + _MARGIN
    near = [dot for dot in dots if abs(dot[1] - host.y) < _REACH_DOWN and abs(dot[0] - host.x) < _REACH_ACROSS]
    choices = []
    for across, down in _SIDES:
        label = Label(node, text, width, host.x + across * (radius + 2), host.y + down * (radius + 1), (across, down))
        clear = (zoom for zoom in _ZOOMS if zoom >= 1 and _is_clear(label.box(zoom), near))
        choices.append((label, next(clear, _ZOOMS[-1])))
    return choices


def _inside(box: Box, frame: Box) -> bool:
    return frame[0] <= box[0] and frame[1] <= box[1] and box[2] <= frame[2] and box[3] <= frame[3]


def _is_clear(box: Box, others: list[Box]) -> bool:
    left, top, right, bottom = box
    for its_left, its_top, its_right, its_bottom in others:
        if its_top < bottom and top < its_bottom and its_left < right and left < its_right:
            return False
    return True
