"""The three charts of a host's history: its linkers, the new and the lost, and its rank."""

from collections.abc import Sequence
from math import ceil, floor, log10

from wholinks.graph.rows import Row
from wholinks.page.timeline import HEIGHT, Axis, area, dot, line, mark, plot, round_step, short_number
from wholinks.page.tree import Child, Node, aside, el, paragraph
from wholinks.wording import counted

_MOST_LEVELS = 6
_MOST_NUMBERED = 16
_MOST_NUMBERED_ON_A_PHONE = 4
_THINNEST_BAR = 1.5
_CHANGES = "New and lost since the release before"


def figure(heading: str, *children: Child) -> Node:
    return el("section", {"class": "card chart"}, ("h3", {}, heading), *children)


def legend(**labels: str) -> Node:
    """By the style of each swatch."""
    return ("p", {"class": "legend"}, *[("span", {"class": style}, label) for style, label in labels.items()])


def _points(axis: Axis, heights: Sequence[float | None], links: Sequence[str], titles: Sequence[str]) -> list[Node]:
    """The whole column of a point leads to its release."""
    marks = [
        mark(links[at], titles[at], axis.box(at, at, 0, HEIGHT, "reach"), dot(axis, at, height))
        for at, height in enumerate(heights)
        if height is not None
    ]
    return [*line(axis, heights), *marks]


def linkers_chart(axis: Axis, rows: Sequence[Row], links: Sequence[str], level: str) -> Node | None:
    heading, counts = f"{level.title()}s linking in", [row.in_degree for row in rows]
    if set(counts) == {None}:
        return None
    if not (largest := max(count or 0 for count in counts)):
        return figure(heading, paragraph("The count is 0 in each release that gives one."))
    step = round_step(largest, _MOST_LEVELS)
    top = ceil(largest / step) * step
    heights = [None if count is None else HEIGHT * (1 - count / top) for count in counts]
    levels = [(HEIGHT * (1 - count / top), short_number(count)) for count in range(0, top + 1, step)]
    titles = [f"{row.release}: {counted(row.in_degree or 0, level)}" for row in rows]
    gaps = {"it is not in that release" if row.absent else "it is not known" for row in rows if row.in_degree is None}
    return figure(
        heading,
        plot(axis, levels, [area(axis, heights)], _points(axis, heights, links, titles)),
        aside(f"Where there is no point, {', or '.join(sorted(gaps))}.") if gaps else None,
    )


def top_share(rank: int, size: int) -> str:
    """Rounded up to two figures, so that "in the top" stays true."""
    decimals = max(0, 1 - floor(log10(100 * rank / size)))
    return _percent(-(-100 * rank * 10**decimals // size) / 10**decimals)


def _percent(value: float) -> str:
    return f"{value:.10f}".rstrip("0").rstrip(".") + "%"


def rank_chart(axis: Axis, rows: Sequence[Row], links: Sequence[str]) -> Node | None:
    """Rank 100 means more among a million than among 200, so a rank is drawn as its share of the graph."""
    powers = [None if row.rank is None else log10(row.rank / row.graph_size) for row in rows]
    known = [power for power in powers if power is not None]
    if not known:
        return None
    unbeatable = -log10(max(2, *(row.graph_size for row in rows if row.rank)))
    best = max(min(floor(min(known)), -1), unbeatable)
    worst = min(0, max(ceil(max(known)), ceil(best) + 1))

    def height(power: float) -> float:
        return HEIGHT * (min(power, worst) - best) / (worst - best)

    decades = range(worst, ceil(best) - 1, -ceil((worst - best) / _MOST_LEVELS))
    levels = [(height(power), _percent(100 * 10.0**power)) for power in decades]
    ceilings = [
        axis.box(at, at, 0, height(-log10(row.graph_size)), "beyond")
        for at, row in enumerate(rows)
        if row.rank and -log10(row.graph_size) > best
    ]
    titles = [
        f"{row.release}: rank {row.rank:,} of {row.graph_size:,}, in the top {top_share(row.rank, row.graph_size)}"
        if row.rank
        else ""
        for row in rows
    ]
    heights = [None if power is None else height(power) for power in powers]
    sizes = sorted(row.graph_size for row in rows if row.rank)
    why = f"These graphs differ in size, from {sizes[0]:,} to {sizes[-1]:,}. " if sizes[0] < sizes[-1] else ""
    return figure(
        "Rank, as a share of each graph",
        legend(beyond="Better than rank 1 of so small a graph") if ceilings else None,
        plot(axis, levels, ceilings, [*_points(axis, heights, links, titles), *_ranks(axis, rows, heights)]),
        aside(f"{why}A point at 1% is in the top 1% of its graph, so higher is better."),
    )


def _ranks(axis: Axis, rows: Sequence[Row], heights: Sequence[float | None]) -> list[Node]:
    """Each above its point, where they have room."""
    if axis.width < 100 / _MOST_NUMBERED - 0.01:
        return []
    style = "figure" if axis.width >= 100 / _MOST_NUMBERED_ON_A_PHONE else "figure minor"
    return [
        axis.text(at, height - 9, style, f"#{row.rank:,}")
        for at, (row, height) in enumerate(zip(rows, heights, strict=True))
        if height is not None and (row.rank < 10_000 or axis.width >= 200 / _MOST_NUMBERED)
    ]


def changes_chart(axis: Axis, rows: Sequence[Row], lists: Sequence[tuple[str, str]]) -> Node | None:
    """`lists` has the links to the new and to the lost linkers of each release."""
    compared = [row for row in rows if row.new is not None]
    if not compared:
        return None
    most_new, most_lost = max(row.new for row in compared), max(row.lost for row in compared)
    skipped = sum(row.new is None for row in rows[1:])
    if not most_new and not most_lost:
        return None if skipped else figure(_CHANGES, paragraph("There were no changes."))
    step = round_step(most_new + most_lost, _MOST_LEVELS)
    above, below = (max(1, ceil(most / step)) * step for most in (most_new, most_lost))
    unit = HEIGHT / (above + below)
    zero = above * unit
    levels = [
        (zero - count * unit, ("+" if count > 0 else "\N{MINUS SIGN}" if count else "") + short_number(abs(count)))
        for count in range(-below, above + 1, step)
    ]
    marks = []
    for at, (row, (new_list, lost_list)) in enumerate(zip(rows, lists, strict=True)):
        if row.new:
            bar = axis.bar(at, zero - max(row.new * unit, _THINNEST_BAR), zero, "new")
            marks.append(mark(new_list, f"{row.release}: {row.new:,} new", axis.box(at, at, 0, zero, "reach"), bar))
        if row.lost:
            end = zero + max(row.lost * unit, _THINNEST_BAR)
            split = zero + (end - zero) * (1 - (row.unvisited or 0) / row.lost)
            title = f"{row.release}: {row.lost:,} lost"
            if row.unvisited:
                title += f", {row.unvisited:,} of them with no sign of a visit"
            bars = axis.bar(at, zero, split, "lost"), axis.bar(at, split, end, "unvisited") if row.unvisited else None
            marks.append(mark(lost_list, title, axis.box(at, at, zero, HEIGHT - zero, "reach"), *bars))
    labels = {"new": "New", "lost": "Lost"}
    if any(row.unvisited for row in compared):
        labels["unvisited"] = "Lost, with no sign of a visit"
    return figure(
        _CHANGES,
        legend(**labels),
        plot(axis, levels, [], marks),
        aside(f"{counted(skipped, 'release')} could not be compared.") if skipped else None,
    )
