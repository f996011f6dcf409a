"""Where each neighbour lies around the middle: near those it is tied to, with its community, and clear of all others.

It uses only arithmetic that IEEE 754 fixes to the last bit, so no sines and no `sum`: every machine draws the same.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import fsum, sqrt

# Distances are in steps, which is how far apart two hosts of one community lie. A step is wider than high, for names.
_STEP_WIDTH, _STEP_HEIGHT = 70, 52
_BETWEEN_COMMUNITIES = 1.5
_AROUND_THE_MIDDLE = 1.6
_NEAR = 2.1
# The best hosts get more room, so that their names fit.
_BEST, _MORE_FOR_THE_BEST = 12, 0.25
# Fewer hosts than fill a screen are spread out.
_FILLING, _WIDEST_SPREAD = 50, 1.8

_ROUNDS, _LAST_ROUNDS_WITHOUT_PULL, _ROUNDS_A_SEARCH = 40, 8, 4
# The share of the way that a host is pulled in the first round.
_TO_ITS_TIES, _TO_ITS_COMMUNITY, _TO_THE_MIDDLE = 0.05, 0.12, 0.022

_COSINE, _SINE = 0.9998476951563913, 0.01745240643728351
_GOLDEN_ANGLE = 137.5
_DIRECTIONS = list(
    accumulate(
        range(359),
        lambda last, _: (last[0] * _COSINE - last[1] * _SINE, last[0] * _SINE + last[1] * _COSINE),
        initial=(-1.0, 0.0),
    )
)


def layout(tied: Sequence[Sequence[int]], communities: Sequence[int | None]) -> list[tuple[int, int]]:
    """The nodes are best first. The middle is at (0, 0), and is not among them."""
    members: dict[int | None, list[int]] = {}
    for node, community in enumerate(communities):
        members.setdefault(community, []).append(node)
    loners = members.pop(None, [])
    groups = _in_a_ring(list(members.values()), tied)
    xs, ys = _start(groups, loners)
    # In a large map the pulls add up, and would press the inner hosts together.
    strength = min(1.0, sqrt(100 / max(len(tied), 1)))
    for done in range(_ROUNDS):
        if (left := _ROUNDS - _LAST_ROUNDS_WITHOUT_PULL - done) > 0:
            for values in (xs, ys):
                _pull(values, tied, groups, strength * left / _ROUNDS)
        if done % _ROUNDS_A_SEARCH == 0:
            pairs = _near_pairs(xs, ys, communities)
        _push_apart(xs, ys, pairs)
    spread = min(_WIDEST_SPREAD, max(1.0, sqrt(_FILLING / max(len(tied), 1))))
    return [(round(x * spread * _STEP_WIDTH), round(y * spread * _STEP_HEIGHT)) for x, y in zip(xs, ys, strict=True)]


def _in_a_ring(groups: list[list[int]], tied: Sequence[Sequence[int]]) -> list[list[int]]:
    """From the largest on, each is followed by the one that it is most tied to."""
    left = sorted(groups, key=len, reverse=True)
    ring = [left.pop(0)] if left else []
    while left:
        ties = Counter(other for node in ring[-1] for other in tied[node])
        ring.append(max(left, key=lambda group: fsum(ties[node] for node in group) / len(group)))
        left.remove(ring[-1])
    return ring


def _towards(degrees: float, distance: float) -> tuple[float, float]:
    x, y = _DIRECTIONS[int(degrees) % 360]
    return x * distance, y * distance


def _start(groups: list[list[int]], loners: list[int]) -> tuple[list[float], list[float]]:
    """Each community is a spiral in its own share of the circle. Hosts that are in none lie around them all."""
    grouped, before = sum(map(len, groups)), 0
    places = {}
    for group in groups:
        distance = 1 + 0.45 * sqrt(grouped) if len(groups) > 1 else 0
        middle_x, middle_y = _towards(360 * (before + len(group) / 2) / grouped, distance)
        before += len(group)
        for turn, node in enumerate(group):
            x, y = _towards(turn * _GOLDEN_ANGLE, 0.5 * sqrt(turn + 0.5))
            places[node] = middle_x + x, middle_y + y
    for turn, node in enumerate(loners):
        places[node] = _towards(turn * _GOLDEN_ANGLE + 20, 1.5 + 0.6 * sqrt(1.5 * grouped + turn))
    return [places[node][0] for node in sorted(places)], [places[node][1] for node in sorted(places)]


def _pull(values: list[float], tied: Sequence[Sequence[int]], groups: list[list[int]], strength: float) -> None:
    """Along one axis."""
    value_of = values.__getitem__
    for group in groups:
        centre = fsum(map(value_of, group)) / len(group)
        for node in group:
            value, among = values[node], fsum(map(value_of, tied[node])) / len(tied[node])
            values[node] += strength * (_TO_ITS_TIES * (among - value) + _TO_ITS_COMMUNITY * (centre - value))
    values[:] = [value * (1 - strength * _TO_THE_MIDDLE) for value in values]


def _near_pairs(xs: list[float], ys: list[float], communities: Sequence[int | None]) -> list[tuple[int, int, float]]:
    """Those that may soon touch, with how far apart they belong."""
    pairs = []
    from_the_left = sorted(range(len(xs)), key=xs.__getitem__)
    for place, one in enumerate(from_the_left, 1):
        right, top, bottom = xs[one] + _NEAR, ys[one] - _NEAR, ys[one] + _NEAR
        for other in from_the_left[place:]:
            if xs[other] > right:
                break
            if top < ys[other] < bottom:
                apart = 1.0 if communities[one] == communities[other] else _BETWEEN_COMMUNITIES
                pairs.append((one, other, apart + _MORE_FOR_THE_BEST if one < _BEST or other < _BEST else apart))
    return pairs


def _push_apart(xs: list[float], ys: list[float], pairs: list[tuple[int, int, float]]) -> None:
    for one, other, apart in pairs:
        across, down = xs[other] - xs[one], ys[other] - ys[one]
        if 0 < (square := across * across + down * down) < apart * apart:
            share = (apart / sqrt(square) - 1) / 2
            xs[one] -= across * share
            ys[one] -= down * share
            xs[other] += across * share
            ys[other] += down * share
    for node, (x, y) in enumerate(zip(xs, ys, strict=True)):
        if 0 < (distance := sqrt(x * x + y * y)) < _AROUND_THE_MIDDLE:
            xs[node], ys[node] = x * _AROUND_THE_MIDDLE / distance, y * _AROUND_THE_MIDDLE / distance
