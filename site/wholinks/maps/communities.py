"""Communities by the Louvain method: the best of several tries, each refined at every level on the way back.

Two hosts are tied if either links to the other. All sums are whole numbers, so every machine finds the same.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

# For each node, the weight of its tie with each other node.
Ties = list[dict[int, int]]

_WORK = 14_000
_FEWEST_TRIES, _MOST_TRIES = 3, 12


def communities(tied: Sequence[Sequence[int]], inward: set[int]) -> list[int | None]:
    """For each node its community, from 1 and the largest first. A node without ties is in none.

    The nodes in `inward` link nowhere but to the map.
    """
    ties = [dict.fromkeys(others, 1) for others in tied]
    degrees = list(map(len, ties))
    tries = min(_MOST_TRIES, max(_FEWEST_TRIES, _WORK // (sum(degrees) + 1)))
    chance = _random_numbers()
    found = [_louvain(ties, degrees, chance) for _ in range(tries)]
    groups = max(found, key=lambda groups: _modularity(ties, groups))
    # Sites that link only to each other are one crowd, though a thin ring of them would score higher in pieces.
    for ring in filter(inward.issuperset, _islands(ties)):
        for node in ring:
            groups[node] = groups[ring[0]]
    sizes = Counter(group for group, degree in zip(groups, degrees, strict=True) if degree)
    numbers = {group: number for number, group in enumerate(sorted(sizes, key=lambda group: -sizes[group]), 1)}
    return [numbers[group] if degree else None for group, degree in zip(groups, degrees, strict=True)]


def _random_numbers() -> Iterator[int]:
    """Lehmer's generator, which unlike `random` is the same in every Python."""
    state = 1
    while True:
        state = state * 48271 % 2147483647
        yield state


def _louvain(ties: Ties, degrees: list[int], chance: Iterator[int]) -> list[int]:
    order = sorted(range(len(ties)), key=lambda _: next(chance))
    groups = _settled(ties, degrees, list(range(len(ties))), order)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    if len(numbers) == len(ties):
        return groups
    groups = [numbers[group] for group in groups]
    group_ties: Ties = [{} for _ in numbers]
    group_degrees = [0] * len(numbers)
    for node, group in enumerate(groups):
        group_degrees[group] += degrees[node]
        weights = group_ties[group]
        for other, weight in ties[node].items():
            if (theirs := groups[other]) != group:
                weights[theirs] = weights.get(theirs, 0) + weight
    merged = _louvain(group_ties, group_degrees, chance)
    return _settled(ties, degrees, [merged[group] for group in groups], order)


def _settled(ties: Ties, degrees: list[int], groups: list[int], order: list[int]) -> list[int]:
    """Moves each node to the group where it adds most. Only those beside a node that moved are tried again."""
    total, group_degrees = sum(degrees), [0] * len(ties)
    for group, degree in zip(groups, degrees, strict=True):
        group_degrees[group] += degree
    waiting, is_waiting = deque(order), [True] * len(ties)
    while waiting:
        node = waiting.popleft()
        is_waiting[node] = False
        own, degree = groups[node], degrees[node]
        weights = {own: 0}
        for other, weight in ties[node].items():
            group = groups[other]
            weights[group] = weights.get(group, 0) + weight
        group_degrees[own] -= degree
        best, best_gain = own, weights[own] * total - degree * group_degrees[own]
        for group, weight in weights.items():
            if (gain := weight * total - degree * group_degrees[group]) > best_gain:
                best, best_gain = group, gain
        groups[node] = best
        group_degrees[best] += degree
        if best != own:
            for other in ties[node]:
                if not is_waiting[other] and groups[other] != best:
                    is_waiting[other] = True
                    waiting.append(other)
    return groups


def _modularity(ties: Ties, groups: list[int]) -> int:
    """Times the square of the sum of the degrees."""
    inside, group_degrees = 0, [0] * len(ties)
    for others, group in zip(ties, groups, strict=True):
        inside += list(map(groups.__getitem__, others)).count(group)
        group_degrees[group] += len(others)
    return inside * sum(group_degrees) - sum(degree * degree for degree in group_degrees)


def _islands(ties: Ties) -> Iterator[list[int]]:
    seen: set[int] = set()
    for start in range(len(ties)):
        if start not in seen:
            island = [start]
            seen.add(start)
            for node in island:
                fresh = ties[node].keys() - seen
                seen |= fresh
                island += fresh
            yield island
