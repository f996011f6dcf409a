"""Every question answered from plain sets, with none of our code."""

from collections import Counter
from math import sqrt

import networkx as nx
from publicsuffixlist import PublicSuffixList

from support.graphs import hosts_of, neighbours

_SUFFIXES = PublicSuffixList()


def domain(host):
    if host.endswith("]") or host.split(".")[-1].isdigit():
        return host
    return _SUFFIXES.privatesuffix(host) or host


def under(host, suffix):
    return host == suffix or host.endswith("." + suffix)


def reversed_name(host):
    return ".".join(reversed(host.split(".")))


class Plain:
    def __init__(self, links, hosts=None):
        self.links = links
        self.hosts = hosts or hosts_of(links)
        self.sides = dict(zip(("in", "out"), neighbours(links), strict=True))
        self.network = nx.DiGraph(links)
        self.network.add_nodes_from(self.hosts)
        self.by_degree = sorted(self.hosts, key=lambda host: (-len(self.sides["in"][host]), reversed_name(host)))
        self.rank = {host: rank for rank, host in enumerate(self.by_degree, 1)}

    def folded(self):
        domains = {host: domain(host) for host in self.hosts}
        links = {(domains[source], domains[target]) for source, target in self.links}
        return Plain({link for link in links if link[0] != link[1]}, set(domains.values()))

    def members(self, host, subdomains=False):
        return {other for other in self.hosts if under(other, host)} if subdomains else {host}

    def side(self, host, direction, subdomains=False):
        members = self.members(host, subdomains)
        return set().union(*(self.sides[direction][member] for member in members)) - members

    def ranked(self, hosts):
        return sorted(hosts, key=self.rank.get)

    def likeness(self, host, subdomains=False, by=None):
        """What is compared, and for each similar host its score and how many it has in common."""
        direction, back = ("out", "in") if by == "links" else ("in", "out")
        own, members = self.side(host, direction, subdomains), self.members(host, subdomains)
        counts = Counter(other for each in own for other in self.sides[back][each] - members)
        found = {
            other: (round(count / sqrt(len(own) * len(self.sides[direction][other])), 6), count)
            for other, count in counts.items()
            if count > 1
        }
        if not found and not by and any(self.sides["out"][member] for member in members):
            return self.likeness(host, subdomains, "links")
        return by or "linkers", found

    def map(self, host, subdomains=False, size=100, direction="either", rank=None, **filters):
        """The neighbours, best first, and all the links. `rank` stands in for the ranking by in-degree."""
        linkers, linked = self.side(host, "in", subdomains), self.side(host, "out", subdomains)
        near = {"in": linkers, "out": linked, "mutual": linkers & linked, "either": linkers | linked}[direction]
        best = self.filtered(sorted(near, key=(rank or self.rank).get), **filters)[:size]
        return best, self.links_of_map(host, best, subdomains)

    def links_of_map(self, host, neighbours, subdomains=False):
        chosen = set(neighbours)
        links = {(source, target) for source in chosen for target in self.sides["out"][source] & chosen}
        links |= {(source, host) for source in self.side(host, "in", subdomains) & chosen}
        return links | {(host, target) for target in self.side(host, "out", subdomains) & chosen}

    def answer(self, kind, hosts, subdomains=False, hops=1, at_least=None, by=None):
        """The hosts of the answer in its order, where the graph is ranked by in-degree."""
        linkers = [self.side(host, "in", subdomains) for host in hosts]
        own = self.members(hosts[0], subdomains) if hosts else set()
        if kind in ("in", "out"):
            near = self.side(hosts[0], kind, subdomains)
            far = set().union(*(self.sides[kind][host] for host in near)) if hops == 2 else set()
            return self.ranked((near | far) - own)
        if kind == "mutual":
            return self.ranked(linkers[0] & self.side(hosts[0], "out", subdomains))
        if kind == "shared":
            counts = Counter(host for side in linkers for host in side)
            return self.ranked(host for host in counts if counts[host] >= (at_least or len(hosts)))
        if kind == "gap":
            counts = Counter(host for side in linkers[1:] for host in side - linkers[0] - own)
            return sorted(counts, key=lambda host: (-counts[host], self.rank[host]))
        if kind == "similar":
            _, found = self.likeness(hosts[0], subdomains, by)
            return sorted(found, key=lambda host: (-found[host][0], self.rank[host]))
        assert kind == "top"
        return self.by_degree

    def filtered(self, hosts, only=(), exclude=(), max_rank=None, skip_top=0, max_out=None, order="rank"):
        kept = [
            host
            for host in hosts
            if (not only or any(under(host, suffix) for suffix in only))
            and not any(under(host, suffix) for suffix in exclude)
            and skip_top < self.rank[host] <= (max_rank or len(self.hosts))
            and (max_out is None or len(self.sides["out"][host]) <= max_out)
        ]
        return sorted(kept, key=reversed_name) if order == "name" else kept

    def distance(self, source, target):
        try:
            return nx.shortest_path_length(self.network, source, target)
        except nx.NetworkXNoPath:
            return None
