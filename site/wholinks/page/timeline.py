"""Charts along a site's releases. Across they are laid out in per cent, so that text keeps its size at any width."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from wholinks.graph.releases import OpenRelease
from wholinks.page.tree import Child, Node, el

HEIGHT = 150
_MOST_LABELS = 8
_LONGEST_LABEL = 10
_FEWEST_YEARS = 4
# Releases that lie closer than this share of the whole span could not be told apart.
_NARROWEST_SHARE = 1 / 130
_WIDEST_BAR = 9
_MOST_WIDE_DOTS = 24


class Axis(NamedTuple):
    middles: list[float]
    width: float
    """Of each release's slot."""
    labels: dict[int, str]
    is_time: bool

    @classmethod
    def of(cls, releases: Sequence[OpenRelease]) -> Axis:
        """By date where every release has its own. Otherwise they are evenly spaced, in their order."""
        dates = [release.date for release in releases if release.date]
        places = list(map(_in_months, dates))
        step = min((after - before for before, after in pairwise(places)), default=0)
        is_time = len(dates) == len(releases) and step > 0 and step >= (places[-1] - places[0]) * _NARROWEST_SHARE
        if not is_time:
            places, step = list(range(len(releases))), 1
        span = places[-1] - places[0] + step
        middles = [100 * (place - places[0] + step / 2) / span for place in places]
        return cls(middles, 100 * step / span, _labels(releases, is_time), is_time)

    def box(self, first: int, last: int, top: float, height: float, style: str, share: float = 1) -> Node:
        """Over the slots `first` to `last`, of which it fills `share`."""
        margin = self.width * share / 2
        left, right = self.middles[first] - margin, self.middles[last] + margin
        size = {"x": _across(left), "width": _across(right - left), "y": f"{top:.1f}", "height": f"{height:.1f}"}
        return ("rect", {"class": style, **size})

    def bar(self, at: int, top: float, bottom: float, style: str) -> Node:
        return self.box(at, at, top, bottom - top, style, min(0.7, _WIDEST_BAR / self.width))

    def text(self, at: int, baseline: float, style: str, text: str) -> Node:
        return ("text", {"class": style, "x": _across(self.middles[at]), "y": f"{baseline:.1f}"}, text)

    def captions(self, baseline: int) -> list[Node]:
        """As many as have room, counted from the newest. A narrow screen shows every other one of many."""
        longest = max(map(len, self.labels.values()))
        room = 100 / _MOST_LABELS * max(1, longest / 5) - 0.01
        chosen: list[int] = []
        for at in reversed(self.labels):
            if not chosen or self.middles[chosen[-1]] - self.middles[at] >= room:
                chosen.append(at)
        is_crowded = any(self.middles[a] - self.middles[b] < 1.5 * room for a, b in pairwise(chosen))
        return [
            self.text(at, baseline, "date minor" if is_crowded and number % 2 else "date", self.labels[at])
            for number, at in enumerate(chosen)
        ]


def _labels(releases: Sequence[OpenRelease], is_time: bool) -> dict[int, str]:
    """Over many years, each year at its first release. Otherwise dates, or names where dates do not tell them apart."""
    dates = [release.date for release in releases if release.date]
    if len(set(dates)) < len(releases):
        return {at: _shortened(release.name) for at, release in enumerate(releases)}
    years = [date[:4] for date in dates]
    if is_time and len(set(years)) >= _FEWEST_YEARS:
        return {years.index(year): year for year in years}
    return dict(enumerate(dates))


def _in_months(date: str) -> float:
    """The middle of the year or month, or the day."""
    year, month, day = (*map(int, date.split("-")), None, None)[:3]
    assert year is not None
    return 12 * year + (6 if month is None else month - 1 + (0.5 if day is None else day / 31))


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"…{name[1 - _LONGEST_LABEL :]}"


def _across(percent: float) -> str:
    return f"{percent:.2f}%"


def round_step(largest: int, most_steps: int) -> int:
    """The least of 1, 2, 5, 10, ... that reaches `largest` in so many steps."""
    steps: list[int] = [digit * 10**power for power in range(11) for digit in (1, 2, 5)]
    return next(step for step in steps if step * most_steps >= largest)


def short_number(number: int) -> str:
    if number >= 1_000_000:
        return f"{number / 1_000_000:g}M"
    return f"{number / 1000:g}k" if number >= 10_000 else f"{number:,}"


def plot(axis: Axis, levels: Sequence[tuple[float, str]], under: Sequence[Child], over: Sequence[Child]) -> Node:
    """`levels` are the height and the label of each rule. A table says the same to screen readers and keyboards."""
    rules: list[Node] = []
    for height, label in levels:
        y = f"{height:.1f}"
        rules.append(("line", {"class": "rule", "x1": "0", "x2": "100%", "y1": y, "y2": y}))
        rules.append(("text", {"class": "level", "x": "-8", "y": y}, label))
    attributes = {"class": "plot", "height": str(HEIGHT + 22), "aria-hidden": "true"}
    return el("svg", attributes, *under, *rules, *axis.captions(HEIGHT + 19), *over)


def line(axis: Axis, heights: Sequence[float | None]) -> list[Node]:
    """It breaks where a release has no value."""
    points = [None if y is None else (_across(x), f"{y:.1f}") for x, y in zip(axis.middles, heights, strict=True)]
    return [
        ("line", {"class": "trend", "x1": start[0], "y1": start[1], "x2": end[0], "y2": end[1]})
        for start, end in pairwise(points)
        if start and end
    ]


def area(axis: Axis, heights: Sequence[float | None]) -> Node:
    """What lies under the line. A polygon knows no per cent, so it is drawn 100 wide and stretched."""
    shapes: list[Node] = []
    for has_value, run in groupby(zip(axis.middles, heights, strict=True), lambda point: point[1] is not None):
        if has_value:
            points = list(run)
            outline = [(points[0][0], HEIGHT), *points, (points[-1][0], HEIGHT)]
            shapes.append(("polygon", {"class": "area", "points": " ".join(f"{x:.2f},{y:.1f}" for x, y in outline)}))
    return ("svg", {"viewBox": f"0 0 100 {HEIGHT}", "preserveAspectRatio": "none", "height": str(HEIGHT)}, *shapes)


def dot(axis: Axis, at: int, height: float) -> Node:
    radius = "4" if len(axis.middles) <= _MOST_WIDE_DOTS else "2.5"
    return ("circle", {"class": "dot", "cx": _across(axis.middles[at]), "cy": f"{height:.1f}", "r": radius})


def mark(target: str, title: str, *shapes: Child) -> Node:
    """A link with a tooltip."""
    return el("a", {"href": target, "tabindex": "-1"}, ("title", {}, title), *shapes)


def strip(axis: Axis, presence: Sequence[bool | None]) -> Node:
    """A block for each release with the link, and a fainter one for each that cannot tell."""
    styles = {True: "linked", False: "unlinked", None: "unknown"}
    if len(presence) <= _MOST_WIDE_DOTS:
        blocks = [axis.box(at, at, 0, 14, styles[state], 0.88) for at, state in enumerate(presence)]
    else:
        runs = [(state, list(run)) for state, run in groupby(range(len(presence)), presence.__getitem__)]
        blocks = [axis.box(run[0], run[-1], 0, 14, styles[state]) for state, run in runs]
    return ("svg", {"class": "strip", "height": "14", "aria-hidden": "true"}, *blocks)
