"""Both forms of a history from plain sets. `plains` has a `Plain` for each release, the oldest first."""

from support.plain import reversed_name


def release_rows(plains, host, joined=False, **filters):
    """Without the dates. Ranks are by in-degree."""
    rows, before = [], None
    for release, plain in plains.items():
        members = plain.members(host, joined) & plain.hosts
        linkers = plain.side(host, "in", joined)
        passing = set(plain.filtered(plain.ranked(linkers), **filters))
        row = dict.fromkeys(["rank", "in_degree", "out_degree", "new", "lost", "unvisited"])
        if members:
            row |= {"rank": min(map(plain.rank.get, members)), "in_degree": len(passing)}
            row |= {"out_degree": len(plain.side(host, "out", joined))}
        if before:
            lost = before[1] - linkers
            row |= {"new": len(passing - before[0]), "lost": len(lost)}
            row |= {"unvisited": sum(not plain.sides["out"].get(linker) for linker in lost)}
        rows.append({"release": release, **row, "graph_size": len(plain.hosts)})
        before = linkers, passing
    return rows


def linker_rows(plains, host, joined=False, order=None, **filters):
    releases, seen, passing = list(plains), {}, set()
    for release, plain in plains.items():
        linkers = plain.side(host, "in", joined)
        passing.update(plain.filtered(plain.ranked(linkers), **filters))
        for linker in linkers:
            seen.setdefault(linker, []).append(release)

    def standing(linker):
        last = seen[linker][-1]
        return -len(seen[linker]), -releases.index(last), plains[last].rank[linker]

    return [
        {"host": name, "first_release": seen[name][0], "last_release": seen[name][-1], "releases": len(seen[name])}
        for name in sorted(passing, key=reversed_name if order == "name" else standing)
    ]
